// A dish as the server last gave it, plus the changes that it has yet to hear of. Both outlive a reload.
import { call, complain } from "./common.js";
import { keep, recall } from "./kept.js";
import { mayPass, within } from "./patience.js";

const [EVERY, LONGEST_WAIT] = [3000, 8000];

export class SyncedDish {
  isOffline = false;
  #isBusy = false;
  #scales = 0; // rises as one is asked for, and as it is answered

  constructor(id, onChange) {
    Object.assign(this, { id, onChange, kept: recall(`dish:${id}`) ?? { dish: null, changes: [], lead: 0 } });
    setInterval(() => this.sync(), EVERY);
    for (const name of ["online", "visibilitychange"]) addEventListener(name, () => this.sync());
  }

  // By the server's clock, which the timers go by.
  now = () => Date.now() / 1000 + this.kept.lead;

  get dish() {
    const { dish, changes } = this.kept;
    if (!dish || !changes.length) return dish;
    const { step = dish.step, done, timers } = merged(changes);
    const ticked = dish.steps.map(({ number }) => number).filter((number) => done[number] ?? dish.done.includes(number));
    // Only the server knows what is free, and what is in each pan.
    const stale = step === dish.step ? {} : { free: [], vessels: [] };
    const own = dish.timers.map((timer) => (timer.id in timers ? { ...timer, ends: timers[timer.id] } : timer));
    return { ...dish, ...stale, step, done: ticked, finished: ticked.length === dish.steps.length, timers: own };
  }

  change(change) {
    this.kept.changes.push(change);
    this.#changed();
    this.sync();
  }

  // The server works out the amounts, so this cannot wait for a connection.
  async scale(scale) {
    this.#scales++;
    this.#take(await within(LONGEST_WAIT, call("PATCH", `/api/dishes/${this.id}`, scale)));
    this.#scales++;
    this.#changed();
  }

  async sync() {
    if (this.#isBusy) return;
    this.#isBusy = true;
    const [sent, scales, address] = [[...this.kept.changes], this.#scales, `/api/dishes/${this.id}`];
    try {
      const dish = await within(LONGEST_WAIT, sent.length ? call("PATCH", address, merged(sent)) : call("GET", address));
      if (scales === this.#scales) { // or else this answer may be the older one
        this.kept.changes.splice(0, sent.length);
        this.#take(dish);
      }
      this.isOffline = false;
    } catch (error) {
      this.isOffline = true;
      if (!mayPass(error)) complain(error.status === 401 ? new Error("Reload this page to sign in again.") : error);
      if ([400, 422].includes(error.status)) this.kept.changes.splice(0, sent.length);
    }
    this.#isBusy = false;
    this.#changed();
    if (!this.isOffline && this.kept.changes.length) this.sync();
  }

  #take(dish) {
    const lead = dish.now - Date.now() / 1000;
    this.kept.dish = dish;
    if (Math.abs(lead - this.kept.lead) > 2) this.kept.lead = lead; // less is only the network's delay
  }

  #changed() {
    keep(`dish:${this.id}`, this.kept);
    this.onChange();
  }
}

function merged(changes) {
  const whole = (field) => Object.assign({}, ...changes.map((change) => change[field]));
  return { step: changes.findLast(({ step }) => step)?.step, done: whole("done"), timers: whole("timers") };
}

// Next, Back and Done, as changes to a dish. They match `cooking/dish.py`, and are here too for when it is out of reach.
function before(dish, number) {
  const found = new Set(dish.steps[number - 1].waits_for);
  for (const step of found) for (const earlier of dish.steps[step - 1].waits_for) found.add(earlier);
  return [...found];
}

export function next(dish, now) {
  const isWaiting = dish.timers.some(({ step, ends }) => step === dish.step && ends > now);
  return { step: Math.min(dish.step + 1, dish.steps.length), done: isWaiting ? {} : { [dish.step]: true } };
}

export function back(dish) {
  const step = dish.finished ? dish.step : Math.max(dish.step - 1, 1);
  return { step, done: { [step]: false } };
}

export function done(dish) {
  const done = Object.fromEntries([dish.step, ...before(dish, dish.step)].map((number) => [number, true]));
  return { step: dish.steps.find(({ number }) => !done[number] && !dish.done.includes(number))?.number ?? dish.step, done };
}

// What the browser keeps across a reload. Where storage is off or full, the page works on without it.
export function recall(key, storage = "localStorage") {
  try {
    return JSON.parse(window[storage].getItem(`forestep:${key}`));
  } catch {
    return null;
  }
}

export function keep(key, value, storage = "localStorage") {
  try {
    if (value === null) window[storage].removeItem(`forestep:${key}`);
    else window[storage].setItem(`forestep:${key}`, JSON.stringify(value));
  } catch {
    // It is only lost on a reload.
  }
  return value;
}

// A tab's own text comes before that of the tab that was typed in last.
export function keepText(box, key) {
  box.value = recall(key, "sessionStorage") ?? recall(key) ?? box.value;
  box.addEventListener("input", () => keep(key, keep(key, box.value), "sessionStorage"));
}

import { settings } from "./settings.mjs";

export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))];
}

export async function timed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/**
 * Measures each contestant once a round, and a different one goes first each time. `measure` returns an object of
 * figures, and the result has the median of each, by contestant.
 */
export async function interleaved(contestants, { samples, warmUps = 1 }, measure = (contestant) => contestant()) {
  const order = Object.keys(contestants);
  const taken = Object.fromEntries(order.map((name) => [name, []]));
  for (let round = -warmUps; round < (settings.samples ?? samples); round += 1) {
    for (const name of order) {
      const figures = await measure(contestants[name], name);
      if (round >= 0) taken[name].push(figures);
    }
    order.push(order.shift());
  }
  return mapValues(taken, (all) => mapValues(all[0], (_, key) => median(all.map((figures) => figures[key]))));
}

export function median(values) {
  return percentile(values, 0.5);
}

export function mapValues(object, change) {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}

/** Runs `work` for 0 to `count - 1`, `width` at a time, and returns the results in order. */
export async function times(count, width, work) {
  const results = [];
  let next = 0;
  const worker = async () => {
    for (let index = next++; index < count; index = next++) results[index] = await work(index);
  };
  await Promise.all(Array.from({ length: width }, worker));
  return results;
}

// Which models the charts show. A flagged one is never left out for lack of room, unless many are.

const MOST_MODELS_DRAWN = 12;
// The boxes that the reader has changed: whether each of those models is now ticked.
const ticks = new Map();

/** The models that these segments flag, the gravest flag first. */
const flaggedModels = (segments) => [
  ...new Set(
    settings.flags
      .filter(({ tone }) => tone !== "note")
      .flatMap(({ name }) => models.filter((model) => segments.some((segment) => hasFlag(segment, name, [model])))),
  ),
];

/** Those that there is room for: `chosen`, the flagged ones and their baselines, and then the first. */
function modelsToDraw(segments, chosen = -1) {
  const withBaseline = (model) => [model, settings.baselines[model] ?? model];
  const needed = new Set([chosen, ...flaggedModels(segments)].filter((model) => model >= 0).flatMap(withBaseline));
  const room = Math.min(Math.max(needed.size, MOST_MODELS_DRAWN), 2 * MOST_MODELS_DRAWN);
  return [...new Set([...needed, ...models.flatMap(withBaseline)])].slice(0, room).sort((a, b) => a - b);
}

function tickedModels(segments, chosen) {
  const drawn = modelsToDraw(segments, chosen);
  return models.filter((model) => ticks.get(model) ?? drawn.includes(model));
}

/** For the address: `3_-0` says that the reader ticked the fourth model and unticked the first. */
const ticksAsText = (leftOut = -1) =>
  [...ticks].filter(([model]) => model !== leftOut).map(([model, isOn]) => (isOn ? "" : "-") + model).join("_");

function readTicks(text) {
  ticks.clear();
  for (const item of text.split("_").filter(Boolean)) ticks.set(Math.abs(item), !item.startsWith("-"));
}

// The controls hold all the state. Each change loads and draws the frame that they specify.

import { StreetMap } from "./map.js";
import { FrameView } from "./frame-view.js";
import { addToken, getImage, getJson, coalesceCalls } from "./requests.js";

const ui = Object.fromEntries([...document.querySelectorAll("[id]")].map((element) => [element.id, element]));
const dataset = await getJson("dataset.json");
const frameView = new FrameView(ui.picture, dataset);
const map = new StreetMap(ui.map, dataset.colours);
const URL_PARAMETERS = ["sequence", "frame", "condition", "overlay", "boxes"];
const CONDITION_OVERLAYS = ["transmission", "particles"];
const LEGENDS = {
  depth: `Red is ${dataset.depth_range_m[0]} m, dark blue is ${dataset.depth_range_m[1]} m or more, and sky is black.`,
  transmission: "White is 1 and black is 0.",
  particles: "White is where drops and flakes cover the picture.",
  semantic: "Cityscapes' colours.",
  flow: "Red moves right, yellow-green down, cyan left and violet up. Deeper is faster. Dark points are hidden in the next frame.",
  drivable: "Green is the camera's own lane, and blue is other road.",
  normals: "Red faces right, green faces up, and blue faces the camera.",
  stereo: "The right camera's clear image.",
};

let currentFrame = null;
let pointer = null;
let playbackToken = null;

const getSequence = () => dataset.sequences[ui.sequence.selectedIndex];
const getFrameIndex = () => ui.scrub.valueAsNumber;

function setOptions(select, names, emptyLabel) {
  const previousValue = select.value;
  const emptyOptions = emptyLabel ? [new Option(emptyLabel, "")] : [];
  select.replaceChildren(...emptyOptions, ...names.map((name) => new Option(name, name)));
  if (names.includes(previousValue)) select.value = previousValue;
}

function openSequence() {
  const { frames, conditions, about } = getSequence();
  const hadNoConditions = ui.condition.length <= 1;
  const previousValue = ui.condition.value;
  setOptions(ui.condition, conditions, "none");
  if (ui.condition.value !== previousValue || hadNoConditions) ui.condition.selectedIndex = conditions.length;
  ui.scrub.max = ui.frame.max = frames - 1;
  ui.about.textContent = about;
  map.loadSequence(ui.sequence.selectedIndex).catch(showError);
}

async function loadFrame(frameIndex) {
  const [condition, kind] = [ui.condition.value, ui.overlay.value];
  const url = `frames/${getSequence().start + frameIndex}`;
  const loadImage = (name) => getImage(`${url}/${encodeURI(name)}.png`);
  const overlayName = CONDITION_OVERLAYS.includes(kind) ? condition && `${kind}/${condition}` : kind;
  const [metadata, clear, weather, overlay] = await Promise.all([
    getJson(`${url}.json`),
    loadImage("rgb"),
    condition && loadImage(`weather/${condition}`),
    overlayName && loadImage(overlayName),
  ]);
  return { url, frameIndex, condition, metadata, clear, weather, overlay };
}

function drawFrame() {
  const options = { wipe: ui.wipe.value / 100, opacity: ui.opacity.value / 100, boxes: ui.boxes.value };
  frameView.drawFrame(currentFrame, options);
}

function showError(error) {
  ui.problem.hidden = !error;
  ui.problem.textContent = error?.message ?? "";
}

const updateView = coalesceCalls(async () => {
  const loaded = await loadFrame(getFrameIndex()).catch((error) => error);
  for (const image of [currentFrame?.clear, currentFrame?.weather, currentFrame?.overlay]) if (image) image.close();
  // Clear the canvas if loading fails, so that a stale frame is not mistaken for the requested one.
  currentFrame = loaded instanceof Error ? null : loaded;
  showError(currentFrame ? null : loaded);
  ui.clock.textContent = currentFrame
    ? `frame ${currentFrame.frameIndex}, ${currentFrame.metadata.time_s.toFixed(2)} s`
    : "";
  ui.legend.textContent = LEGENDS[ui.overlay.value] ?? "";
  drawFrame();
  map.drawMap(currentFrame?.metadata);
  readPixel();
});

const readPixel = coalesceCalls(async () => {
  const [pixel, frame] = [pointer, currentFrame];
  const path = pixel && frame && [frame.url, "pixel", ...pixel, ...(frame.condition ? [frame.condition] : [])];
  const pixelValues = path ? await getJson(`${encodeURI(path.join("/"))}.json`).catch(() => null) : null;
  const formatMetres = (value) => (value === null ? "infinite (sky)" : `${value.toFixed(2)} m`);
  const formatValues = (values, digits) => values?.map((value) => value.toFixed(digits)).join(", ");
  const rows = {
    Pixel: pixelValues && pixel.join(", "),
    Depth: pixelValues && formatMetres(pixelValues.depth_m),
    "Ray length": pixelValues && formatMetres(pixelValues.distance_m),
    Transmission: formatValues(pixelValues?.transmission, 3),
  };
  if (dataset.outputs.includes("semantic")) rows.Class = pixelValues?.class;
  if (dataset.outputs.includes("instance")) rows.Instance = pixelValues?.instance || null;
  if (dataset.outputs.includes("flow")) rows.Flow = formatValues(pixelValues?.flow, 2);
  const createCell = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  const cells = Object.entries(rows).flatMap(([name, text]) => [createCell("dt", name), createCell("dd", text ?? "–")]);
  ui.readout.replaceChildren(...cells);
});

function seekToFrame(frameIndex) {
  ui.scrub.value = frameIndex;
  ui.frame.value = ui.scrub.value;
  return updateView();
}

// Plays in real time, and drops frames when loading is too slow.
async function togglePlayback() {
  const token = (playbackToken = playbackToken ? null : {});
  ui.play.textContent = token ? "Pause" : "Play";
  let deadline = performance.now();
  while (token && playbackToken === token) {
    const interval = 1000 / getSequence().fps;
    const steps = Math.max(1, Math.floor((performance.now() - deadline) / interval));
    deadline += steps * interval;
    await new Promise((resolve) => setTimeout(resolve, deadline - performance.now()));
    if (playbackToken === token) await seekToFrame((getFrameIndex() + steps) % getSequence().frames);
  }
}

function restoreStateFromUrl() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  for (const name of URL_PARAMETERS) {
    const value = parameters.get(name);
    if ([...(ui[name].options ?? [])].some((option) => option.value === value)) ui[name].value = value;
    if (name === "sequence") openSequence();
  }
  seekToFrame(Number(parameters.get("frame")) || 0);
}

function saveStateToUrl() {
  history.replaceState(null, "", `#${new URLSearchParams(URL_PARAMETERS.map((name) => [name, ui[name].value]))}`);
}

function handlePointer(event) {
  const [x, y] = frameView.getImageCoordinates(event);
  const isInside = x >= 0 && y >= 0 && x < dataset.width && y < dataset.height && event.type !== "pointerleave";
  pointer = isInside ? [Math.floor(x), Math.floor(y)] : null;
  if (event.buttons === 1) {
    ui.wipe.value = (100 * x) / dataset.width;
    drawFrame();
  }
  readPixel();
}

function handleKeyDown(event) {
  const hasNoModifier = !(event.altKey || event.ctrlKey || event.metaKey);
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const stride = event.shiftKey ? 10 : 1;
  if (hasNoModifier && step && !event.target.matches("input")) seekToFrame(getFrameIndex() + step * stride);
  else if (hasNoModifier && event.key === " " && !event.target.matches("button, select")) togglePlayback();
  else return;
  event.preventDefault();
}

document.title = `${dataset.name} · fogtown`;
ui.name.textContent = dataset.name;
setOptions(ui.sequence, dataset.sequences.map(({ name }) => name));
const labels = dataset.outputs.filter((name) => name !== "rgb" && name !== "objects");
setOptions(ui.overlay, [...labels, ...CONDITION_OVERLAYS], "none");
ui.boxes.disabled = !dataset.outputs.includes("objects");

ui.sequence.addEventListener("change", () => {
  openSequence();
  seekToFrame(0);
});
ui.scrub.addEventListener("input", () => seekToFrame(getFrameIndex()));
ui.frame.addEventListener("change", () => seekToFrame(ui.frame.valueAsNumber || 0));
ui.play.addEventListener("click", togglePlayback);
for (const control of [ui.condition, ui.overlay]) control.addEventListener("change", updateView);
for (const control of [ui.wipe, ui.opacity, ui.boxes]) control.addEventListener("input", drawFrame);
for (const type of ["pointerdown", "pointermove", "pointerleave"]) ui.picture.addEventListener(type, handlePointer);
for (const type of ["change", "keyup", "click"]) addEventListener(type, saveStateToUrl);
addEventListener("keydown", handleKeyDown);
addEventListener("hashchange", restoreStateFromUrl);
new ResizeObserver(drawFrame).observe(ui.stage);

restoreStateFromUrl();
// The statistics read many frames, so they are requested after the first frame is drawn.
await updateView();
ui.statistics.src = addToken("statistics.svg");

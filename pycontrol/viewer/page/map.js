// The camera on the street map. North is up, so the canvas's y is the world's -y.

import { lightenColour } from "./frame-view.js";
import { getResponse, getJson } from "./requests.js";

const ZOOMED_WIDTH_M = 220;

export class StreetMap {
  constructor(canvas, colours) {
    Object.assign(this, { canvas, colours, context: canvas.getContext("2d"), layers: [], path: [], isZoomedIn: true });
    canvas.addEventListener("click", () => {
      this.isZoomedIn = !this.isZoomedIn;
      this.drawMap(this.metadata);
    });
  }

  // Only the SVG's outlines and colours are used. If map.svg is missing, the trajectory is still drawn.
  async loadSequence(sequenceIndex) {
    this.sequenceIndex = sequenceIndex;
    const svgRequest = getResponse(`sequences/${sequenceIndex}/map.svg`).then((response) => response.text(), () => "");
    const [text, path] = await Promise.all([svgRequest, getJson(`sequences/${sequenceIndex}/path.json`)]);
    if (this.sequenceIndex !== sequenceIndex) return;
    const shapes = [...text.matchAll(/<path fill="(#\w+)"[^>]* d="([^"]*)"/g)];
    this.layers = shapes.map(([, fill, outline]) => ({ fill, outline: new Path2D(outline) }));
    this.path = path;
    this.drawMap(this.metadata);
  }

  drawMap(metadata) {
    this.metadata = metadata;
    const { canvas, context } = this;
    context.resetTransform();
    context.fillStyle = "#eeeae0";
    context.fillRect(0, 0, canvas.width, canvas.height);
    if (!metadata) return;
    const [x, y] = [metadata.pose[0][3], metadata.pose[1][3]];
    const distancesM = this.path.map(([east, north]) => 1.2 * Math.hypot(east - x, north - y));
    const extentM = Math.max(2 * ZOOMED_WIDTH_M, ...distancesM);
    const scale = canvas.width / (this.isZoomedIn ? ZOOMED_WIDTH_M : 2 * extentM);
    context.setTransform(scale, 0, 0, scale, canvas.width / 2 - x * scale, canvas.height / 2 + y * scale);
    for (const { fill, outline } of this.layers) {
      context.fillStyle = fill;
      context.fill(outline, "evenodd");
    }
    context.strokeStyle = "#0050d0";
    context.lineWidth = 3 / scale;
    context.beginPath();
    this.path.forEach(([east, north]) => context.lineTo(east, -north));
    context.stroke();
    const heading = -Math.atan2(metadata.pose[1][2], metadata.pose[0][2]);
    this.drawSector(x, y, 90 / scale, "#0050d040", heading - metadata.fov / 2, heading + metadata.fov / 2);
    for (const { centre, class: name } of this.isZoomedIn ? metadata.objects : []) {
      this.drawSector(...centre, 5 / scale, "#333");
      this.drawSector(...centre, 3.5 / scale, lightenColour(this.colours[name]));
    }
    this.drawSector(x, y, 10 / scale, "#fff");
    this.drawSector(x, y, 7 / scale, "#0050d0");
    this.drawScaleBar(scale);
  }

  drawSector(x, y, radius, fill, from = 0, to = 2 * Math.PI) {
    const { context } = this;
    context.fillStyle = fill;
    context.beginPath();
    context.moveTo(x, -y);
    context.arc(x, -y, radius, from, to);
    context.fill();
  }

  drawScaleBar(scale) {
    const { canvas, context } = this;
    const metres = Number((120 / scale).toPrecision(1));
    context.resetTransform();
    context.fillStyle = "#222";
    context.font = "22px sans-serif";
    context.fillRect(16, canvas.height - 18, metres * scale, 4);
    context.fillText(`${metres} m`, 16, canvas.height - 26);
  }
}

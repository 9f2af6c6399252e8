// Draws a frame on the canvas: the wipe, the overlay and the boxes.

export const lightenColour = (colour) => `rgb(${colour.map((channel) => 150 + (105 * channel) / Math.max(...colour))})`;

export class FrameView {
  constructor(canvas, dataset) {
    Object.assign(this, { canvas, dataset, context: canvas.getContext("2d") });
  }

  // The image's rectangle in the canvas, in CSS pixels.
  get imageRect() {
    const { clientWidth, clientHeight } = this.canvas;
    const { width, height } = this.dataset;
    const scale = Math.min(clientWidth / width, clientHeight / height);
    const size = { width: width * scale, height: height * scale };
    return { scale, left: (clientWidth - size.width) / 2, top: (clientHeight - size.height) / 2, ...size };
  }

  // A pointer's position in image pixels, from the image's corner.
  getImageCoordinates(event) {
    const { scale, left, top } = this.imageRect;
    const box = this.canvas.getBoundingClientRect();
    return [(event.clientX - box.left - left) / scale, (event.clientY - box.top - top) / scale];
  }

  drawFrame(frame, { wipe, opacity, boxes }) {
    const { canvas, context } = this;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    if (!frame) return;
    const { scale, left, top, width, height } = this.imageRect;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.translate(left, top);
    context.rect(0, 0, width, height);
    context.clip();
    context.imageSmoothingEnabled = scale < 2;
    context.font = "12px sans-serif";
    const wipeX = frame.weather ? wipe * width : width;
    context.drawImage(frame.clear, 0, 0, width, height);
    if (frame.weather) {
      context.save();
      context.beginPath();
      context.rect(wipeX, 0, width, height);
      context.clip();
      context.drawImage(frame.weather, 0, 0, width, height);
      context.restore();
    }
    if (frame.overlay) {
      context.globalAlpha = opacity;
      context.drawImage(frame.overlay, 0, 0, width, height);
      context.globalAlpha = 1;
    }
    const farToNear = boxes ? frame.metadata.objects.toSorted((a, b) => b.distance_m - a.distance_m) : [];
    for (const object of farToNear) this.drawBox(object, boxes, scale);
    if (frame.weather) this.drawWipe(frame, wipeX, height);
  }

  drawBox(object, kind, scale) {
    const { context } = this;
    const [x0, y0, x1, y1] = object.box.map((edge) => edge * scale);
    context.strokeStyle = lightenColour(this.dataset.colours[object.class]);
    context.lineWidth = y1 - y0 > 40 ? 1.5 : 1;
    context.beginPath();
    if (kind === "2D") context.rect(x0, y0, x1 - x0, y1 - y0);
    for (const edge of kind === "3D" ? object.edges : []) {
      // Integer coordinates are pixel centres.
      const [u0, v0, u1, v1] = edge.map((value) => (value + 0.5) * scale);
      context.moveTo(u0, v0);
      context.lineTo(u1, v1);
    }
    context.stroke();
    if (y1 - y0 > 60) this.drawCaption(`${object.class} ${object.distance_m.toFixed(0)} m`, x0, y0 - 18);
  }

  drawWipe({ condition, metadata }, wipeX, height) {
    const { context } = this;
    context.fillStyle = "#fff";
    context.fillRect(wipeX - 0.75, 0, 1.5, height);
    context.beginPath();
    context.roundRect(wipeX - 4, height - 70, 8, 40, 4);
    context.fill();
    this.drawCaption("clear", wipeX - 16 - context.measureText("clear").width, 8);
    this.drawCaption(`${condition}, ${Number(metadata.visibility_m[condition].toPrecision(3))} m`, wipeX + 8, 8);
  }

  drawCaption(text, x, y) {
    const { context } = this;
    context.fillStyle = "#000a";
    context.fillRect(x, y, context.measureText(text).width + 8, 17);
    context.fillStyle = "#fff";
    context.fillText(text, x + 4, y + 13);
  }
}

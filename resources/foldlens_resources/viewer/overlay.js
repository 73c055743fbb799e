// Labels and the hover mark, on a flat canvas, so that moving the pointer costs no 3D frame.
"use strict";

const TAG_HEIGHT = 20;
const TAG_FONT = "600 12px system-ui, sans-serif";

const overlay = document.getElementById("overlay");
let tagBoxes = [];

function tagPlace({ anchor, shift }) {
  return point(anchor.map((value, axis) => value + shift[axis]), 0);
}

// A pill about a point, kept inside a sheet of this size.
function pill(pen, { x, y }, text, sheet) {
  const width = pen.measureText(text).width + 14;
  const within = (value, most) => Math.max(2, Math.min(value, most - 2));
  const top = within(y - TAG_HEIGHT / 2, sheet.height - TAG_HEIGHT);
  return { left: within(x - width / 2, sheet.width - width), top, width };
}

function drawPill(pen, { left, top, width }, text, fill, ink) {
  pen.beginPath();
  pen.roundRect(left, top, width, TAG_HEIGHT, TAG_HEIGHT / 2);
  pen.fillStyle = fill;
  pen.strokeStyle = fill === "#FFFFFF" ? "#626c7c" : scene.look.background;
  pen.lineWidth = fill === "#FFFFFF" ? 1.5 : 3;
  pen.stroke();
  pen.fill();
  pen.fillStyle = ink;
  pen.fillText(text, left + 7, top + TAG_HEIGHT / 2 + 1);
}

// Labels that the user has not moved give way to each other, up or down.
function placeTags(pen, sheet, onSheet) {
  const placed = [];
  const moved = ({ shift }) => shift.some(Boolean);
  const order = scene.tags.map((tag, index) => ({ tag, index }));
  for (const { tag, index } of order.sort((a, b) => moved(b.tag) - moved(a.tag))) {
    const at = onSheet(tagPlace(tag));
    if (at.x < 0 || at.x > sheet.width || at.y < 0 || at.y > sheet.height) continue;
    const clear = (own) =>
      placed.every(
        ({ left, top, width }) =>
          Math.abs(top - own.top) > TAG_HEIGHT || left > own.left + own.width || own.left > left + width,
      );
    const steps = moved(tag) ? [0] : Array.from({ length: 25 }, (_, i) => (-1) ** i * Math.ceil(i / 2));
    const tries = steps.map((step) => pill(pen, { x: at.x, y: at.y + 6 * step }, tag.text, sheet));
    placed.push({ ...(tries.find(clear) ?? tries[0]), tag, index });
  }
  return placed;
}

// `shrink` is the number of the view's pixels in one of the pen's.
function drawTags(pen, shrink = 1) {
  pen.font = TAG_FONT;
  pen.textBaseline = "middle";
  const onSheet = (place) => {
    const { x, y } = viewer.modelToScreen(place);
    return { x: x / shrink, y: y / shrink };
  };
  const sheet = { width: box.offsetWidth / shrink, height: box.offsetHeight / shrink };
  const placed = placeTags(pen, sheet, onSheet);
  for (const { left, top, width, tag } of placed) {
    const from = onSheet(point(tag.anchor, 0));
    const to = { x: left + width / 2, y: top + TAG_HEIGHT / 2 };
    if (Math.abs(from.x - to.x) < width / 2 + 8 && Math.abs(from.y - to.y) < TAG_HEIGHT) continue;
    pen.strokeStyle = pen.fillStyle = scene.look.text;
    pen.lineWidth = 1;
    pen.beginPath();
    pen.arc(from.x, from.y, 1.8, 0, 2 * Math.PI);
    pen.fill();
    pen.lineTo(to.x, to.y);
    pen.stroke();
  }
  for (const each of placed) drawPill(pen, each, each.tag.text, each.tag.colour, each.tag.ink);
  return placed;
}

function drawOverlay() {
  overlay.width = overlay.offsetWidth * devicePixelRatio;
  overlay.height = overlay.offsetHeight * devicePixelRatio;
  tagBoxes = [];
  if (!chains.size || changed.has("subject")) return;
  const pen = overlay.getContext("2d", { willReadFrequently: true });
  pen.scale(devicePixelRatio, devicePixelRatio);
  tagBoxes = drawTags(pen);
  const marks = viewer.modelToScreen(scene.hover.sites.map((site) => sites[site]).filter(Boolean));
  pen.strokeStyle = scene.look.selection;
  pen.lineWidth = 2;
  for (const { x, y } of marks) {
    pen.beginPath();
    pen.arc(x, y, 7, 0, 2 * Math.PI);
    pen.stroke();
  }
  pen.beginPath();
  marks.forEach(({ x, y }) => pen.lineTo(x, y));
  pen.stroke();
  if (scene.hover.text) {
    const { x, y } = marks.reduce((a, b) => (a.y < b.y ? a : b), marks[0] ?? pointer);
    pen.font = "12px system-ui, sans-serif";
    const sheet = { width: box.offsetWidth, height: box.offsetHeight };
    const place = pill(pen, { x, y: y < 40 ? y + 24 : y - 22 }, scene.hover.text, sheet);
    drawPill(pen, place, scene.hover.text, scene.look.text, scene.look.background);
  }
}

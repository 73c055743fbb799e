// Reports the pointer to gui/inspect/views/structure/picks.py, and drags labels.
"use strict";

const [NOTHING, FIRST_LIGAND] = [-1, -2];
const PICK_RADIUS = 2.2; // Å
const CLICK_SLACK = 4; // pixels

let pointer = { x: 0, y: 0 };
let pressedAt = null;
let heldTag = null;
let lastPick = NOTHING;
let targets = null;

// Everything that can be picked, with its place on the screen and its nearness.
function findTargets() {
  const { shape } = scene.paint;
  const found = sites.flatMap((at, pick) => (shape[pick] === HIDDEN ? [] : [{ ...at, pick }]));
  for (const { x, y, z, serial } of ligandAtoms()) found.push({ x, y, z, pick: FIRST_LIGAND - serial });
  const eye = unrotated({ x: 0, y: 0, z: 1 });
  return viewer.modelToScreen(found).map(({ x, y }, i) => {
    const { pick } = found[i];
    return { x, y, pick, nearness: eye.dot(found[i]) + (shape[pick] === FULL ? 12 : 0) };
  });
}

// The residue that is nearest to the pointer and to the eye. Faded ones come second.
function pick({ clientX, clientY }) {
  if (!scene.subject || changed.has("subject")) return NOTHING;
  targets ??= findTargets();
  const scale = pixelsPerAngstrom();
  const reach = Math.max((scene.paint.cartoons.length ? PICK_RADIUS : BEAD_RADIUS) * scale, 6);
  let [best, bestScore] = [NOTHING, -Infinity];
  for (const each of targets) {
    const miss = Math.hypot(each.x - clientX, each.y - clientY);
    const score = each.nearness - (8 * miss) / scale;
    if (miss <= reach && score > bestScore) [best, bestScore] = [each.pick, score];
  }
  return best;
}

function tagAt({ clientX: x, clientY: y }) {
  return tagBoxes.findLast((b) => b.left <= x && x <= b.left + b.width && b.top <= y && y <= b.top + TAG_HEIGHT);
}

// A label stands for a residue of its domain.
function pickWithTags(event) {
  const tag = tagAt(event)?.tag;
  return tag ? tag.site : pick(event);
}

function pointAt(picked) {
  if (picked !== lastPick) tell("pointed", (lastPick = picked));
}

function travelled({ clientX, clientY }) {
  return pressedAt && Math.hypot(clientX - pressedAt.clientX, clientY - pressedAt.clientY) > CLICK_SLACK;
}

function dragTag({ clientX, clientY }) {
  const scale = pixelsPerAngstrom();
  const step = unrotated({ x: (clientX - pointer.x) / scale, y: (pointer.y - clientY) / scale, z: 0 });
  const { tag } = heldTag;
  tag.shift = [tag.shift[0] + step.x, tag.shift[1] + step.y, tag.shift[2] + step.z];
  drawOverlay();
}

function listen() {
  const press = (event) => {
    pressedAt = event;
    pointer = { x: event.clientX, y: event.clientY };
    heldTag = event.button === 0 ? tagAt(event) : null;
    if (heldTag) event.stopPropagation(); // or 3Dmol.js would turn the molecule
  };
  const move = (event) => {
    if (heldTag && event.buttons) {
      if (!travelled(event)) return;
      dragTag(event);
    } else if (event.buttons && travelled(event)) {
      followsFrame = false;
      hurry();
    }
    pointer = { x: event.clientX, y: event.clientY };
    const onTag = heldTag || tagAt(event);
    box.style.cursor = onTag ? "move" : "";
    pointAt(event.buttons || onTag ? NOTHING : pick(event));
  };
  const release = (event) => {
    if (travelled(event)) {
      if (heldTag) tell("tag_moved", heldTag.index, heldTag.tag.shift);
      else if (scene.subject) tell("camera_moved", camera());
    } else if (pressedAt && event.detail <= 1) {
      if (event.button === 2) tell("menu_requested", pickWithTags(event));
      if (event.button === 0) {
        tell("clicked", pickWithTags(event), event.shiftKey, event.ctrlKey || event.metaKey);
      }
    }
    pressedAt = heldTag = null;
  };
  // Up zooms in, as it does in the other views. 3Dmol.js has it the other way.
  const zoom = (event) => {
    event.preventDefault();
    event.stopPropagation();
    followsFrame = false;
    hurry();
    viewer.zoom(1.0015 ** -event.deltaY);
    if (scene.subject) tell("camera_moved", camera());
  };
  box.addEventListener("mousedown", press, { capture: true });
  box.addEventListener("mousemove", move, { capture: true });
  box.addEventListener("mouseleave", () => pointAt(NOTHING));
  box.addEventListener("dblclick", (event) => tell("double_clicked", pickWithTags(event)));
  box.addEventListener("wheel", zoom, { capture: true, passive: false });
  addEventListener("mouseup", release, { capture: true });
  addEventListener("resize", () => {
    hurry();
    if (scene.subject && followsFrame && !changed.size) followFrame(false);
  });
}

// Draws the Scene of gui/common/scene.py, as gui/inspect/views/structure/web_viewer.py sends it.
"use strict";

const STILL_MS = 400;
const MOST_OUTLINED = 2000; // residues, while the view is moving
const PICTURE_WIDTH = 700; // in the pixels that labels are measured in

const box = document.getElementById("molecule");
const scene = { tags: [], rods: [], hover: { sites: [], text: "" } };
const changed = new Set();
let viewer, bridge, parserOptions, software, serial, timer, stillness;
let message = "";

// A long message comes in pieces, and ends in a newline.
function receive(piece) {
  message += piece;
  if (!piece.endsWith("\n")) return;
  const [name, ...values] = unpack(JSON.parse(message));
  message = "";
  foldlens[name](...values);
}

function tell(event, ...values) {
  bridge.tell(event, JSON.stringify(values));
}

function unpack(value) {
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map(unpack);
  if ("float32" in value) {
    const text = atob(value.float32.join(""));
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    return new Float32Array(bytes.buffer);
  }
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, unpack(each)]));
}

function point(ca, row) {
  return { x: ca[3 * row], y: ca[3 * row + 1], z: ca[3 * row + 2] };
}

function points(ca) {
  return Array.from({ length: ca.length / 3 }, (_, row) => point(ca, row));
}

// Twice the pixels smooth the edges. Without a GPU that is slow, so it waits until all is still.
function setSharp(sharp) {
  const renderer = viewer.getRenderer();
  if (renderer._upscale === sharp) return false;
  renderer._upscale = sharp;
  renderer._outlineEnabled = sharp || sites.length < MOST_OUTLINED; // they draw everything twice
  renderer.setSize(box.offsetWidth, box.offsetHeight);
  return true;
}

function hurry() {
  if (!software) return;
  setSharp(false);
  clearTimeout(stillness);
  stillness = setTimeout(() => setSharp(true) && viewer.setView(viewer.getView()), STILL_MS);
}

// 3Dmol.js has one lamp and no ambient light, which turns every side of a ribbon black. Its outlines
// have one colour, which makes faded chains as bold as the rest.
function softenShaders(renderer) {
  const build = renderer.buildProgram.bind(renderer);
  const lambert = /max\( (-?)dotProduct, 0\.0 \)/g;
  const light = (shader) => shader.replace(lambert, "0.5 + 0.56 * max( $1dotProduct, 0.0 )");
  const pass = (shader, line) => shader.replace("void main() {", `varying vec3 rim;\n$&\n${line}`);
  renderer.buildProgram = (fragment, vertex, ...rest) => {
    if (vertex.includes("norm.xy*outlineWidth")) {
      vertex = pass(vertex, "rim = color * mix(0.3, 0.8, min(color.r, min(color.g, color.b)));");
      fragment = pass(fragment, "").replace("vec4( outlineColor,", "vec4( rim,");
    }
    return build(light(fragment), light(vertex), ...rest);
  };
}

function rebuild(forPrint = false) {
  const any = (...parts) => parts.some((part) => changed.has(part));
  if (any("look")) document.body.style.background = scene.look.background;
  if (any("look")) viewer.setBackgroundColor(scene.look.background, scene.look.clear ? 0 : 1);
  if (any("subject")) sites = scene.subject ? points(scene.subject.ca) : [];
  const repainted = any("subject", "texts", "paint", "edges", "look") && updateChains(forPrint);
  if (any("ligands", "look")) replace("ligands", () => buildLigands(forPrint));
  const restyled = any("ligands", "look", "paint", "frame") && paintLigands();
  if (any("edges", "look") || (scene.edges && any("paint"))) replace("edges", buildEdges);
  if (any("rods")) replace("rods", buildRods);
  const refit = scene.subject && any("frame", "ligands", "subject");
  if (refit) followFrame(any("frame"));
  const render = repainted || restyled || refit || any("ligands", "edges", "rods", "look");
  changed.clear();
  if (render && !forPrint) hurry();
  if (render) viewer.render();
  else drawOverlay();
}

const foldlens = {
  // Drawing a sample compiles the shaders while the user is still choosing a file.
  start(options, sample) {
    parserOptions = options;
    const model = addText(sample, quality(0));
    model.setStyle({}, { cartoon: { style: "oval", arrows: true } });
    model.setStyle({ serial: 0 }, { stick: {}, sphere: {} }, true);
    viewer.zoomTo().render().removeAllModels().render();
  },

  update(changes, number) {
    for (const [name, text] of Object.entries(changes.texts ?? {})) texts.set(name, text);
    Object.assign(scene, changes, { texts: null });
    Object.keys(changes).forEach((part) => changed.add(part));
    serial = number;
    timer ??= setTimeout(() => {
      timer = null;
      rebuild();
      tell("drawn", serial);
    });
  },

  // With sites to frame, the picture takes their shape, and otherwise the view's.
  picture(width, look, framed) {
    rebuild();
    viewer.getRenderer()._outlineEnabled = true;
    const [shown, kept, followed] = [scene.look, camera(), followsFrame];
    const redraw = (style, forPrint, aim) => {
      scene.look = style;
      changed.add("look");
      viewer.resize();
      aim();
      rebuild(forPrint);
    };
    let aspect = box.offsetWidth / box.offsetHeight;
    let margin = MARGIN;
    if (framed) {
      const { half } = extent(framed, scene.frame.whole, viewer.rotationGroup.quaternion);
      if (scene.tags.some(({ shift }) => shift.some(Boolean))) margin += 0.06 * Math.max(half.x, half.y);
      aspect = Math.min(Math.max((half.x + margin) / (half.y + margin), 0.7), 3);
    }
    const sheet = document.createElement("canvas");
    [sheet.width, sheet.height] = [width, Math.round(width / aspect)];
    const ratio = viewer.getRenderer().devicePixelRatio;
    box.style.width = `${sheet.width / ratio}px`;
    box.style.height = `${sheet.height / ratio}px`;
    redraw(look, true, () => framed && fit(framed, scene.frame.whole, undefined, margin));
    const pen = sheet.getContext("2d", { willReadFrequently: true });
    pen.drawImage(viewer.getCanvas(), 0, 0, sheet.width, sheet.height);
    pen.scale(width / PICTURE_WIDTH, width / PICTURE_WIDTH);
    drawTags(pen, width / PICTURE_WIDTH / ratio);
    box.style.width = box.style.height = "";
    redraw(shown, false, () => (followed ? followFrame(false) : setCamera(kept)));
    tell("picture", sheet.toDataURL("image/png"));
  },
};

new QWebChannel(qt.webChannelTransport, (channel) => {
  bridge = channel.objects.bridge;
  addEventListener("error", () => tell("unavailable")); // a simple view beats a blank one
  const gl = new OffscreenCanvas(1, 1).getContext("webgl2");
  if (!gl) return tell("unavailable");
  const names = gl.getExtension("WEBGL_debug_renderer_info");
  const renderer = gl.getParameter(names?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER);
  software = /llvmpipe|softpipe|swiftshader|software|basic render/i.test(renderer);
  listen();
  viewer = $3Dmol.createViewer(box, { antialias: !software, upscale: !software });
  softenShaders(viewer.getRenderer());
  // It would compile its shaders again, and leak their textures, at every change of size.
  viewer.getRenderer().initFrameBuffer = () => {};
  viewer.setViewStyle({ style: "outline", color: "#1c2330", width: 0.08, maxpixels: 4 });
  viewer.getRenderer()._outlineStickImposterMaterial.outlineWidth = 0; // it would black out a mesh
  viewer.setViewChangeCallback(() => {
    targets = null;
    drawOverlay();
  });
  tell("ready");
});

// The 3Dmol.js models: one for each chain, so that an edit repaints only its own.
"use strict";

const [FULL, THIN, HIDDEN] = [0, 1, 2];
const MOST_STICK_EDGES = 8000;
const MOST_BASES = 600;
const BEAD_RADIUS = 3.4; // Å

const texts = new Map();
const chains = new Map(); // by name: its model, what kind that is, and how it was last painted
const others = { ligands: [], edges: [], rods: [] };
let sites = [];
let ligandsPainted = null;

function quality(residues, forPrint) {
  if (forPrint) return residues > 3000 ? 6 : 12;
  const budget = software ? 900 : 4000;
  return residues <= budget / 3 ? 8 : residues <= budget ? 6 : residues <= 3 * budget ? 4 : 3;
}

function addText(text, cartoonQuality) {
  return viewer.addModel(text, "pdb", { ...parserOptions, cartoonQuality });
}

// An atom at each of these places, numbered from 0, with bonds between some pairs.
function addGraph(places, pairs, keepLoners = false) {
  const atoms = places.map((at, serial) => ({ ...at, serial, index: serial, elem: "C", bonds: [] }));
  for (let i = 0; i < pairs.length; i += 2) {
    atoms[pairs[i]].bonds.push(pairs[i + 1]);
    atoms[pairs[i + 1]].bonds.push(pairs[i]);
  }
  const model = viewer.addModel();
  model.addAtoms(atoms.filter((atom) => keepLoners || atom.bonds.length));
  return model;
}

function replace(part, models) {
  others[part].forEach((model) => viewer.removeModel(model));
  others[part] = models();
}

function ligandAtoms() {
  return others.ligands[0]?.selectedAtoms({}).filter(({ style }) => Object.keys(style).length) ?? [];
}

function colourAt(site) {
  return scene.paint.palette[scene.paint.index[site]];
}

// Says whether anything changed.
function updateChains(forPrint) {
  const listed = scene.subject?.chains ?? [];
  const names = new Set(listed.map(([name]) => name));
  const cartoons = new Set(scene.paint?.cartoons);
  const residues = listed.reduce((sum, [n, start, stop]) => sum + cartoons.has(n) * (stop - start), 0);
  let touched = false;
  for (const name of texts.keys()) if (!names.has(name)) texts.delete(name);
  for (const [name, { model }] of chains) {
    if (names.has(name)) continue;
    viewer.removeModel(model);
    touched = chains.delete(name);
  }
  for (const [name, start, stop] of listed) {
    const detail = cartoons.has(name) ? quality(residues, forPrint) : 0;
    if (detail && !texts.has(name)) continue; // it is on its way
    let chain = chains.get(name);
    if (chain?.detail !== detail) {
      if (chain) viewer.removeModel(chain.model);
      const model = detail ? addText(texts.get(name), detail) : addBeads(start, stop);
      chains.set(name, (chain = { model, detail }));
    }
    const painted = signature(start, stop);
    if (painted === chain.painted) continue;
    (detail ? paintCartoon : paintBeads)(chain.model, start);
    [chain.painted, touched] = [painted, true];
  }
  return touched;
}

function signature(start, stop) {
  const { shape, sticks } = scene.paint;
  const parts = [!!scene.edges, sticks.filter((site) => start <= site && site < stop)];
  for (let site = start, last = ""; site < stop; site++) {
    const style = colourAt(site) + shape[site];
    if (style !== last) parts.push(site - start, (last = style));
  }
  return parts.join();
}

function addBeads(start, stop) {
  const links = [];
  for (let site = start; site < stop - 1; site++) {
    if (scene.subject.bonded[site]) links.push(site - start, site - start + 1);
  }
  return addGraph(sites.slice(start, stop), links, true);
}

function paintBeads(model, start) {
  const colorfunc = (atom) => colourAt(start + atom.serial);
  const shaped = (shape) => ({ predicate: (atom) => scene.paint.shape[start + atom.serial] === shape });
  model.setStyle({}, {});
  model.setStyle(shaped(FULL), { sphere: { colorfunc, radius: scene.edges ? 1 : BEAD_RADIUS } });
  model.setStyle(shaped(THIN), { line: { colorfunc } });
}

function paintCartoon(model, start) {
  const { shape } = scene.paint;
  const colorfunc = (atom) => colourAt(start + atom.serial);
  const shaped = (wanted) => ({ predicate: (atom) => shape[start + atom.serial] === wanted });
  const full = scene.edges ? { width: 0.4, thickness: 0.25 } : { arrows: true, thickness: 0.35 };
  model.setStyle({}, {});
  model.setStyle(shaped(FULL), { cartoon: { style: "oval", colorfunc, ...full } });
  model.setStyle(shaped(THIN), { cartoon: { style: "oval", colorfunc, width: 0.16, thickness: 0.12 } });
  const sticks = new Set(scene.paint.sticks);
  if (sticks.size) {
    const predicate = (atom) => sticks.has(start + atom.serial) && !["N", "C", "O"].includes(atom.atom);
    const byElement = (atom) =>
      atom.elem === "C" ? colorfunc(atom) : ($3Dmol.elementColors.Jmol[atom.elem] ?? "#999999");
    model.setStyle({ predicate }, { stick: { colorfunc: byElement, radius: 0.25 } }, true);
  }
}

function buildLigands(forPrint) {
  ligandsPainted = null;
  if (!scene.ligands) return [];
  const model = addText(scene.ligands, Math.min(quality(sites.length, forPrint), forPrint ? 10 : 5));
  const phosphates = model.selectedAtoms({ hetflag: false, atom: "P" }).map(({ x, y, z }) => ({ x, y, z }));
  if (phosphates.length <= MOST_BASES) return [model];
  const follows = (at, i) => i && new $3Dmol.Vector3(at.x, at.y, at.z).distanceTo(phosphates[i - 1]) < 8;
  return [model, addGraph(phosphates, phosphates.flatMap((at, i) => (follows(at, i) ? [i - 1, i] : [])))];
}

// A ligand is hidden with the residue that it lies nearest to. Says whether anything changed.
function paintLigands() {
  const [model, backbone] = others.ligands; // a ribosome's RNA has too many bases to draw
  if (!model || !scene.subject) return false;
  const { shape, cartoons } = scene.paint;
  const hides = (site) => shape[site] === HIDDEN;
  const turns = [...shape.keys()].filter((site) => hides(site) !== hides(site - 1));
  const painted = `${!cartoons.length} ${scene.frame.whole} ${turns}`;
  if (painted === ligandsPainted) return false;
  ligandsPainted = painted;
  const color = scene.look.context;
  const colorscheme = { prop: "elem", map: { ...$3Dmol.elementColors.Jmol, C: "#9aa3ad" } };
  model.setStyle({}, {});
  if (!backbone) {
    model.setStyle({ hetflag: false }, { cartoon: { color, style: "oval", arrows: true } });
  } else if (cartoons.length) {
    const radius = scene.frame.whole ? 0.8 : 0.15;
    model.setStyle({ hetflag: false, atom: "P" }, { sphere: { color, radius } });
    backbone.setStyle({}, { stick: { color, radius } });
  } else {
    model.setStyle({ hetflag: false, atom: ["P", "N1"] }, { sphere: { color, radius: BEAD_RADIUS } });
    backbone.setStyle({}, {});
  }
  const gone = new Map();
  const isGone = (atom) => {
    if (!gone.has(atom.serial)) gone.set(atom.serial, hides(nearestSite(atom)));
    return gone.get(atom.serial);
  };
  const shown = { hetflag: true, predicate: shape.includes(HIDDEN) ? (atom) => !isGone(atom) : () => true };
  model.setStyle(shown, { stick: { colorscheme, radius: 0.2 } });
  const ions = { ...shown, bonds: 0, not: { elem: ["C", "N", "O"] } };
  model.setStyle(ions, { sphere: { colorscheme, radius: 0.9 } });
  return true;
}

function nearestSite({ x, y, z }) {
  let [nearest, least] = [0, Infinity];
  sites.forEach((at, site) => {
    const square = (at.x - x) ** 2 + (at.y - y) ** 2 + (at.z - z) ** 2;
    if (square < least) [nearest, least] = [site, square];
  });
  return nearest;
}

function buildEdges() {
  if (!scene.edges) return [];
  const [inside, between] = [scene.edges.inside, scene.edges.between].map((e) => addGraph(sites, e));
  const few = scene.edges.inside.length <= 2 * MOST_STICK_EDGES;
  const colorfunc = (atom) => colourAt(atom.serial);
  inside.setStyle({}, few ? { stick: { colorfunc, radius: 0.06 } } : { line: { colorfunc } });
  between.setStyle({}, { stick: { color: scene.look.text, radius: 0.14 } });
  return [inside, between];
}

function buildRods() {
  return scene.rods.map(({ start, end, colour }) => {
    const model = addGraph([point(start, 0), point(end, 0)], [0, 1]);
    model.setStyle({}, { stick: { color: colour, radius: 0.45 } });
    return model;
  });
}

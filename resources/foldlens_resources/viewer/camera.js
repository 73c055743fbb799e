// Where the eye is: fitting a frame, and keeping or restoring the user's own view.
"use strict";

const FIELD_OF_VIEW = 20; // degrees; this and the next are 3Dmol.js's own
const CAMERA_Z = 150;
const SLOPE = Math.tan((Math.PI / 360) * FIELD_OF_VIEW);
const MARGIN = 4; // Å

let followsFrame = true;

function rotated({ x, y, z }, spin) {
  // applyQuaternion turns the opposite way to the view.
  return new $3Dmol.Vector3(x, y, z).applyQuaternion(spin.clone().inverse());
}

// From the eye's frame back to the molecule's.
function unrotated(at, spin = viewer.rotationGroup.quaternion) {
  return rotated(at, spin.clone().inverse());
}

function camera() {
  const { x, y, z } = viewer.modelGroup.position;
  const reach = (CAMERA_Z - viewer.rotationGroup.position.z) * SLOPE;
  return [...viewer.getView().slice(4, 8), -x, -y, -z, reach];
}

function pixelsPerAngstrom() {
  return box.offsetHeight / (2 * camera()[7]);
}

// `depth` is that of what matters, over which the fog thickens.
function setCamera([qx, qy, qz, qw, x, y, z, reach], depth = 1.3 * reach) {
  const centre = new $3Dmol.Vector3(x, y, z);
  let radius = 20;
  for (const at of [...sites, ...ligandAtoms()]) radius = Math.max(radius, centre.distanceTo(at));
  const [near, far] = [-radius - 60, Math.max(radius + 60, 2.6 * depth)];
  viewer.setSlab(near, far);
  viewer.fogStart = (-0.5 * depth - near) / (far - near);
  viewer.fogEnd = (2.6 * depth - near) / (far - near);
  viewer.modelGroup.position.set(-x, -y, -z);
  viewer.rotationGroup.position.z = CAMERA_Z - reach / SLOPE;
  viewer.rotationGroup.quaternion.copy(new $3Dmol.Quaternion(qx, qy, qz, qw));
}

// What a frame must hold, as it is turned, about its own middle.
function extent(framed, whole, spin) {
  const wanted = Array.from(framed, (site) => sites[site]).filter(Boolean); // an overlay may have gone
  const all = [...wanted, ...(whole ? ligandAtoms() : []), ...scene.tags.map(tagPlace)];
  const turned = all.map((at) => rotated(at, spin));
  const [middle, half] = [{}, {}];
  for (const axis of "xyz") {
    const values = Float32Array.from(turned, (each) => each[axis]).sort();
    [middle[axis], half[axis]] = [(values[0] + values.at(-1)) / 2, (values.at(-1) - values[0]) / 2];
  }
  return { turned, middle, half };
}

// Fills the box with some sites as they are turned now. zoomTo would fit their sphere.
function fit(framed, whole, quaternion = camera().slice(0, 4), margin = MARGIN) {
  const spin = new $3Dmol.Quaternion(...quaternion);
  const { turned, middle } = extent(framed, whole, spin);
  const aspect = box.offsetWidth / box.offsetHeight;
  let [distance, depth] = [0, 10];
  for (const at of turned) {
    const across = (Math.abs(at.x - middle.x) + margin) / aspect;
    const reach = Math.max(across, Math.abs(at.y - middle.y) + margin);
    distance = Math.max(distance, (1.04 * reach) / SLOPE + at.z - middle.z);
    depth = Math.max(depth, at.distanceTo(middle));
  }
  const { x, y, z } = unrotated(middle, spin);
  setCamera([...quaternion, x, y, z, distance * SLOPE], depth);
}

function followFrame(isNew) {
  const { sites: framed, whole, turn } = scene.frame;
  const kept = scene.frame.camera ?? scene.subject.quaternion;
  if (isNew) followsFrame = kept.length === 4;
  if (followsFrame) fit(framed, whole, isNew && turn ? kept.slice(0, 4) : undefined);
  else setCamera(isNew ? kept : camera());
}

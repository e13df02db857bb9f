// `node play_in_three.mjs JOBS.json MODULES`. Saves each file's world positions beside it.
import fs from "node:fs";
import { pathToFileURL } from "node:url";

const from = (file) => import(pathToFileURL(`${process.argv[3]}/three/${file}`));
const THREE = await from("build/three.module.js");
const { GLTFLoader } = await from("examples/jsm/loaders/GLTFLoader.js");
const { FBXLoader } = await from("examples/jsm/loaders/FBXLoader.js");
const { MeshoptDecoder } = await from("examples/jsm/libs/meshopt_decoder.module.js");
globalThis.ProgressEvent ??= class {}; // a browser's, which loading a data URI calls on

async function loadGltf(bytes, wanted) {
  const loader = new GLTFLoader().setMeshoptDecoder(MeshoptDecoder);
  loader.register(() => ({ name: "no images", loadTexture: async () => new THREE.Texture() }));
  const gltf = await loader.parseAsync(bytes.buffer, "");
  const names = gltf.parser.json.nodes.map((node) => node.name);
  const nodes = await Promise.all(wanted.map((name) => gltf.parser.getDependency("node", names.indexOf(name))));
  return { scene: gltf.scene, clip: gltf.animations[0], nodes, metres: 1 };
}

function loadFbx(bytes, wanted) {
  const scene = new FBXLoader().parse(bytes.buffer, "");
  const bones = new Map();
  scene.traverse((node) => node.isBone && bones.set(node.userData.originalName, node));
  const metres = scene.userData.unitScaleFactor / 100;
  return { scene, clip: scene.animations[0], nodes: wanted.map((name) => bones.get(name)), metres };
}

for (const job of JSON.parse(fs.readFileSync(process.argv[2]))) {
  const load = job.file.endsWith(".fbx") ? loadFbx : loadGltf;
  const { scene, clip, nodes, metres } = await load(new Uint8Array(fs.readFileSync(job.file)), job.names);
  const mixer = new THREE.AnimationMixer(scene);
  const action = mixer.clipAction(clip).setLoop(THREE.LoopOnce).play();
  action.clampWhenFinished = true;
  const positions = job.seconds.map((seconds) => {
    action.reset();
    mixer.setTime(seconds);
    scene.updateMatrixWorld(true);
    return nodes.map((node) => node.matrixWorld.elements.slice(12, 15).map((length) => length * metres));
  });
  fs.writeFileSync(job.result, JSON.stringify({ positions, name: clip.name, seconds: clip.duration }));
}

// `node play_in_three.mjs JOBS.json MODULES`. Saves each file's world positions beside it.
import fs from "node:fs";
import { pathToFileURL } from "node:url";

const from = (file) => import(pathToFileURL(`${process.argv[3]}/three/${file}`));
const THREE = await from("build/three.module.js");
const { GLTFLoader } = await from("examples/jsm/loaders/GLTFLoader.js");
const { MeshoptDecoder } = await from("examples/jsm/libs/meshopt_decoder.module.js");
globalThis.ProgressEvent ??= class {}; // a browser's, which loading a data URI calls on

for (const job of JSON.parse(fs.readFileSync(process.argv[2]))) {
  const bytes = new Uint8Array(fs.readFileSync(job.file));
  const gltf = await new GLTFLoader().setMeshoptDecoder(MeshoptDecoder).parseAsync(bytes.buffer, "");
  const names = gltf.parser.json.nodes.map((node) => node.name);
  const nodes = await Promise.all(job.names.map((name) => gltf.parser.getDependency("node", names.indexOf(name))));
  const mixer = new THREE.AnimationMixer(gltf.scene);
  const action = mixer.clipAction(gltf.animations[0]).setLoop(THREE.LoopOnce).play();
  action.clampWhenFinished = true;
  const positions = job.seconds.map((seconds) => {
    action.reset();
    mixer.setTime(seconds);
    gltf.scene.updateMatrixWorld(true);
    return nodes.map((node) => node.matrixWorld.elements.slice(12, 15));
  });
  fs.writeFileSync(job.result, JSON.stringify({ positions, name: gltf.animations[0].name }));
}

// `node skin_in_three.mjs JOBS.json MODULES`. Saves where each file's vertices go.
import fs from "node:fs";
import { pathToFileURL } from "node:url";

const from = (file) => import(pathToFileURL(`${process.argv[3]}/three/${file}`));
const THREE = await from("build/three.module.js");
const { GLTFLoader } = await from("examples/jsm/loaders/GLTFLoader.js");
const { MeshoptDecoder } = await from("examples/jsm/libs/meshopt_decoder.module.js");
globalThis.ProgressEvent ??= class {};
const withoutImages = () => ({ name: "no images", loadTexture: async () => new THREE.Texture() });

for (const job of JSON.parse(fs.readFileSync(process.argv[2]))) {
  const loader = new GLTFLoader().setMeshoptDecoder(MeshoptDecoder).register(withoutImages);
  const gltf = await loader.parseAsync(new Uint8Array(fs.readFileSync(job.file)).buffer, "");
  const mixer = new THREE.AnimationMixer(gltf.scene);
  const clip = gltf.animations.find((each) => !job.name || each.name === job.name);
  const action = mixer.clipAction(clip).setLoop(THREE.LoopOnce).play();
  action.clampWhenFinished = true;
  const meshes = gltf.scene.getObjectsByProperty("isMesh", true);
  const vertices = job.seconds.map((seconds) => {
    action.reset();
    mixer.setTime(seconds);
    gltf.scene.updateMatrixWorld(true);
    return meshes.flatMap((mesh) =>
      Array.from({ length: mesh.geometry.attributes.position.count }, (_, vertex) =>
        mesh.localToWorld(mesh.getVertexPosition(vertex, new THREE.Vector3())).toArray(),
      ),
    );
  });
  const parts = meshes.map((mesh) => [mesh.name, mesh.material.name]);
  fs.writeFileSync(job.result, JSON.stringify({ vertices, parts }));
}

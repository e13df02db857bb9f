// Prints, as JSON, what Khronos's validator says of each file named.
const fs = require("fs");
const validator = require("gltf-validator");

(async () => {
  const messages = [];
  for (const file of process.argv.slice(2)) {
    const report = await validator.validateBytes(new Uint8Array(fs.readFileSync(file)));
    messages.push(...report.issues.messages.map((message) => ({ file, ...message })));
  }
  console.log(JSON.stringify(messages));
})();

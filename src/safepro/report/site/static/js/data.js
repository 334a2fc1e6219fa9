// Loads data/ on demand. A page opened from disk may not fetch, so each file is a script that calls `receive`.
"use strict";

const loading = new Map();

function checkedPath(path) {
  if (!/^data(\/[\w-]+)+\.js$/.test(path)) throw new Error("The report has no such page.");
  return path;
}

const dataFiles = window.trustedTypes?.createPolicy("data-files", { createScriptURL: checkedPath });

function receive(content) {
  document.currentScript.content = content;
}

function load(name) {
  if (!loading.has(name)) loading.set(name, runScript(`data/${name}.js`));
  return loading.get(name);
}

// A search may read thousands of files, which must not all stay in memory.
const loadOnce = (name) => loading.get(name) ?? runScript(`data/${name}.js`);

function runScript(path) {
  return new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = dataFiles ? dataFiles.createScriptURL(path) : checkedPath(path);
    script.onload = script.onerror = () => {
      script.remove();
      if (script.content) return resolve(script.content);
      reject(
        new Error(
          `${path} is missing or damaged. The address may be from another run, or the folder copied in part.`,
        ),
      );
    };
    document.head.append(script);
  });
}

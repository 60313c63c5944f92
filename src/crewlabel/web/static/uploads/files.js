// Gets the files that somebody drops or picks, each with its path, and keeps them in the browser through a reload.

// Calls onFiles([{name, file}], title) with each choice. One folder around all the files is left out of their names.
export function listenForFiles(zone, onFiles) {
  const hand = (found) => {
    const visible = found.filter(({ name }) => !name.split("/").some((part) => part.startsWith(".") || part === "Icon\r"));
    const tops = new Set(visible.map(({ name }) => name.split("/")[0]));
    const [top = ""] = tops;
    const isWrapped = tops.size === 1 && visible[0].name.includes("/");
    const title = isWrapped ? top : tops.size === 1 ? top.replace(/\.\w+$/, "") : "";
    onFiles(visible.map(({ name, file }) => ({ name: isWrapped ? name.slice(top.length + 1) : name, file })), title);
  };
  for (const input of zone.querySelectorAll("input")) {
    const take = () => {
      hand([...input.files].map((file) => ({ name: file.webkitRelativePath || file.name, file })));
      input.value = "";
    };
    input.addEventListener("change", take);
    // On a slow network, files can be chosen before this script has arrived.
    setTimeout(() => input.files.length && take());
  }
  // On the whole window, since a file that is dropped beside the zone would replace the page.
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (/** @type {DragEvent} */ event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type === "drop" && !zone.hidden) Promise.all([...event.dataTransfer.items].map(dropped)).then((lists) => hand(lists.flat()));
    });
  }
}

function dropped(item) {
  const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
  return entry?.isDirectory ? filesIn(entry) : file ? [{ name: file.name, file }] : [];
}

async function filesIn(entry) {
  if (entry.isFile) return [{ name: entry.fullPath.slice(1), file: await new Promise((...settle) => entry.file(...settle)) }];
  const [reader, found] = [entry.createReader(), []];
  for (let some; (some = await new Promise((...settle) => reader.readEntries(...settle))).length; ) {
    found.push(await Promise.all(some.map(filesIn)));
  }
  return found.flat(2);
}

// Runs one request on the browser's store of files. Resolves to undefined if storage is off or full.
async function withStore(request) {
  const settled = (own) => new Promise((resolve, reject) => Object.assign(own, { onsuccess: () => resolve(own.result), onerror: reject }));
  try {
    const opening = indexedDB.open("crewlabel-uploads");
    opening.onupgradeneeded = () => opening.result.createObjectStore("files");
    return await settled(request((await settled(opening)).transaction("files", "readwrite").objectStore("files")));
  } catch {
    return undefined;
  }
}

// The store holds one choice per page, so abandoned ones do not pile up.
export const keepFiles = (name, files) => withStore((store) => store.put({ name, files }, location.pathname));
export const keptFiles = (name) => withStore((store) => store.get(location.pathname)).then((kept) => (kept?.name === name ? kept.files : undefined));
export const forgetFiles = () => withStore((store) => store.delete(location.pathname));

// Runs `book_session` in Pyodide, away from the page's own thread.
import { loadPyodide } from "../python/pyodide.mjs";
import { fetchFile, siteUrl } from "./dom.js";

const SIGALRM = 14;
const ALARM_MILLISECONDS = 100;
let session;

// Pyodide polls this for signals. Memory shared with the page would need special headers, so this
// object keeps time itself, and sends the alarms on which the checks' watchdog looks at its clock.
let nextAlarm = 0;
const alarmClock = {
  get 0() {
    if (Date.now() < nextAlarm) return 0;
    nextAlarm = Date.now() + ALARM_MILLISECONDS;
    return SIGALRM;
  },
  set 0(_) {},
};

async function start(lesson) {
  const indexURL = siteUrl("_static/python/").href;
  const archive = async (path) => (await fetchFile(`_static/${path}.zip`)).arrayBuffer();
  const [pyodide, ...archives] = await Promise.all([
    loadPyodide({ indexURL, packageBaseUrl: indexURL }),
    archive("python/packages"),
    archive(`lessons/${lesson.name}`),
  ]);
  const extractDir = pyodide.runPython("import site; site.getsitepackages()[0]");
  for (const data of archives) pyodide.unpackArchive(data, "zip", { extractDir });
  session = pyodide.pyimport("book_session").Session(JSON.stringify(lesson));
  pyodide.setInterruptBuffer(alarmClock);
}

onmessage = async ({ data: { method, request } }) => {
  try {
    if (method === "start") await start(request);
    else session[method](JSON.stringify(request), (message) => postMessage(JSON.parse(message)));
    postMessage({ finished: true });
  } catch (error) {
    console.error(error);
    postMessage({ error: String(error.message ?? error).trim().split("\n").at(-1) });
  }
};

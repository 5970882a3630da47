// The page's side of worker.js.

import { ApiError, SERVER_DOWN_MESSAGE } from "../core/api_client.js";

/** @returns {Promise<Worker>} */
export function startWorker() {
  return new Promise((resolve, reject) => {
    const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
    worker.onmessage = () => resolve(worker);
    worker.onerror = (event) =>
      reject(event instanceof ErrorEvent ? new Error(event.message) : new ApiError(SERVER_DOWN_MESSAGE, { status: 0 }));
  });
}

/**
 * @template Result
 * @param {Worker} worker
 * @param {{cmd: "buildTimeline" | "renderAudio"} & Record<string, unknown>} request alphaTab's own listeners in the
 *   worker require a `cmd`.
 * @param {(done: number, total: number) => void} [reportProgress]
 * @returns {Promise<Result>}
 */
export function callWorker(worker, request, reportProgress) {
  return new Promise((resolve, reject) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data: { progress, error, result } }) => {
      if (progress) return reportProgress?.(progress[0], progress[1]);
      port1.close();
      if (result) resolve(result);
      else reject(new Error(error));
    };
    worker.postMessage(request, [port2]);
  });
}

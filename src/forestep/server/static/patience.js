// Telling a refusal from a failure that may pass, and not waiting for ever.
import { sleep } from "./common.js";

export const mayPass = ({ status }) => !status || status === 429 || status >= 500;

// A dropped connection often gives no error at all.
export const within = (milliseconds, answer) =>
  Promise.race([answer, sleep(milliseconds).then(() => Promise.reject(new Error("The server does not answer.")))]);

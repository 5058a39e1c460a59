import { readFileSync } from "node:fs";

export const ROUNDS = 12;
export const OWN = process.env.OWN_DATABASE;

export function printVersion(name) {
  const { version } = JSON.parse(readFileSync(`node_modules/${name}/package.json`));
  console.log(`version: ${version}`);
}

export function together(worker) {
  return Promise.all([0, 1, 2, 3].map(worker));
}

export function within(milliseconds, what, promise) {
  return new Promise((resolve, reject) => {
    setTimeout(reject, milliseconds, new Error(`${what} did not come`)).unref();
    promise.then(resolve, reject);
  });
}

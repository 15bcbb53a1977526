// @ts-check
// Node loads this into each program of a test run. It has Jest and Vitest write their results for rivals to read.
"use strict";

const { mkdirSync } = require("node:fs");
const { join } = require("node:path");

/** @type {string | undefined} */
const folder = process.env.RIVALS_RESULTS;
/** @type {RegExpExecArray | null} */
const runner = /\/(jest|vitest|react-scripts\/scripts\/test)(\.[cm]?js)?$/.exec(process.argv[1] ?? "");

if (folder && runner) {
  // A runner that the tests themselves start is left alone.
  delete process.env.RIVALS_RESULTS;
  mkdirSync(folder, { recursive: true });
  const file = join(folder, `${process.pid}.json`);
  const flags =
    runner[1] === "vitest"
      ? ["--reporter=default", "--reporter=json", `--outputFile.json=${file}`]
      : ["--json", `--outputFile=${file}`];
  // A project that writes a report of its own keeps it, and names it in `[checks] junit`.
  if (!process.argv.some((argument) => /^--outputFile(\.json)?(=|$)/.test(argument))) {
    const end = process.argv.indexOf("--");
    process.argv.splice(end < 0 ? process.argv.length : end, 0, ...flags);
  }
}

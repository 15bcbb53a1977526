// @ts-check
// Node loads this into each program of a test run. It has the runner's results written for rivals to read, in Jest's
// format, and leaves the runner's own output as it is.
"use strict";

const { mkdirSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");

/** @typedef {{ ancestorTitles: string[], title: string, status: "passed" | "failed" | "skipped" }} Test */
/** @typedef {{ name: string, status: "passed" | "failed", assertionResults: Test[] }} TestFile */
/** @typedef {{ name: string, nesting: number, skip?: unknown, todo?: unknown, details?: { type?: string } }} NodeTest */
/** @typedef {{ type?: string, file?: string, titlePath(): string[] }} MochaTest */

const folder = process.env.RIVALS_RESULTS;
const program = process.argv[1] ?? "";

/**
 * Gives the path to write this process's report to. A runner that the tests themselves start is then left alone.
 * @returns {string}
 */
function claimReport() {
  delete process.env.RIVALS_RESULTS;
  mkdirSync(String(folder), { recursive: true });
  return join(String(folder), `${process.pid}.json`);
}

/** @param {(report: string) => string[]} flags */
function addFlags(flags) {
  const report = claimReport();
  // A project that writes a report of its own keeps it, and names it in `[checks] junit`.
  if (!process.argv.some((argument) => /^--outputFile(\.json)?(=|$)/.test(argument))) {
    const end = process.argv.indexOf("--");
    process.argv.splice(end < 0 ? process.argv.length : end, 0, ...flags(report));
  }
}

/**
 * Writes the files as they stand when the process ends, so that a test that was cut short is missed.
 * @param {(exitCode: number) => TestFile[]} files
 */
function reportAtExit(files) {
  const report = claimReport();
  process.on("exit", (code) => writeFileSync(report, JSON.stringify({ testResults: files(code) })));
}

/**
 * `node --test` runs each file in a process of its own, which sends it one serialized event in each write. Listening
 * there works with any reporter, whereas adding one breaks a command that names its own.
 */
function followNodeTest() {
  const { deserialize } = require("node:v8");
  /** @type {Test[]} */
  const tests = [];
  /** @type {string[]} */
  const titles = [];
  /** @param {{ type: string, data: NodeTest }} event */
  const hear = ({ type, data }) => {
    if (type === "test:start") {
      titles[data.nesting] = data.name;
    } else if ((type === "test:pass" || type === "test:fail") && data.details?.type !== "suite") {
      const status = data.skip || data.todo ? "skipped" : type === "test:pass" ? "passed" : "failed";
      tests.push({ ancestorTitles: titles.slice(0, data.nesting), title: data.name, status });
    }
  };
  process.stdout.write = new Proxy(process.stdout.write, {
    apply(write, stream, args) {
      try {
        // An event follows two bytes of header and four of length. Whatever else is written is a test's own output.
        if (args[0][0] === 0xff) hear(deserialize(args[0].subarray(6)));
      } catch {}
      return Reflect.apply(write, stream, args);
    },
  });
  reportAtExit((code) => [{ name: program, status: code ? "failed" : "passed", assertionResults: tests }]);
}

/** Mocha takes only one reporter, so this waits for its runner to start and listens there. */
function followMocha() {
  const { prototype } = require("node:events");
  prototype.emit = new Proxy(prototype.emit, {
    apply(emit, emitter, args) {
      if (args[0] === "start" && emitter.runTests && process.env.RIVALS_RESULTS) listenToMocha(emitter);
      return Reflect.apply(emit, emitter, args);
    },
  });
}

/** @param {import("node:events")} runner */
function listenToMocha(runner) {
  /** @type {Map<string, TestFile>} */
  const files = new Map();
  /** @type {(status: Test["status"]) => (test: MochaTest) => void} */
  const record = (status) => (test) => {
    const name = test.file ?? "mocha";
    const file = files.get(name) ?? { name, status: "passed", assertionResults: [] };
    files.set(name, file);
    // A hook that fails, or an error outside any test, is no test to be demanded later.
    if (test.type === "test") {
      const titles = test.titlePath();
      file.assertionResults.push({ ancestorTitles: titles.slice(0, -1), title: titles[titles.length - 1], status });
    } else {
      file.status = "failed";
    }
  };
  runner.on("pass", record("passed")).on("fail", record("failed")).on("pending", record("skipped"));
  reportAtExit(() => [...files.values()]);
}

if (folder && require("node:worker_threads").isMainThread) {
  if (process.env.NODE_TEST_CONTEXT === "child-v8") {
    followNodeTest();
  } else if (/\/(jest|react-scripts\/scripts\/test)(\.[cm]?js)?$/.test(program)) {
    addFlags((report) => ["--json", `--outputFile=${report}`]);
  } else if (/\/vitest(\.[cm]?js)?$/.test(program)) {
    addFlags((report) => ["--reporter=default", "--reporter=json", `--outputFile.json=${report}`]);
  } else if (/\/(_?mocha|lib\/cli\/cli)(\.[cm]?js)?$/.test(program)) {
    followMocha();
  }
}

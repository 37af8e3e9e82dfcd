// @ts-check
// Serves the driver in Gate's package faults with jest or vitest, whose transforms then last from one fault to the next.
// A test is a file here, since each file loads the code anew and so reads which fault is on.
'use strict'
const fs = require('fs')
const path = require('path')
const { createRequire } = require('module')
const { Workers } = require('./workers.cjs')

const [, , name, program, ...args] = process.argv
const [journal, fault] = ['journal', 'fault'].map((file) => path.join(String(process.env.GATE_SERVE), file))
delete process.env.GATE_SERVE

/** @typedef {{ files: string[], run(file: string, bail: boolean): Promise<boolean> }} Runner */

/** @returns {Promise<Runner>} */
async function vitest() {
  Object.assign(process.env, { TEST: 'true', VITEST: 'true', NODE_ENV: process.env.NODE_ENV ?? 'test' })
  const api = await import(require('url').pathToFileURL(path.join(program, '../dist/node.js')).href)
  const { filter, options } = api.parseCLI(['vitest', ...args])
  const quiet = { reporter: [], reporters: [{}], silent: true, outputFile: undefined, cache: false, update: false }
  const own = { run: true, watch: false, maxWorkers: 1, minWorkers: 1, coverage: { enabled: false }, typecheck: { enabled: false } }
  const context = await api.createVitest('test', { ...options, ...quiet, ...own })
  const workers = new Workers()
  for (const project of context.projects) workers.takeOver(api, project.config)
  await (context.standalone ?? context.init).call(context)
  /** @type {{ moduleId: string }[]} */
  const specifications = await context.getRelevantTestSpecifications(filter)
  /** @type {Set<string>} the files that leave something behind in their worker */
  const untidy = new Set()
  /** @type {Runner['run']} */
  async function once(file, bail) {
    for (const project of [context, ...context.projects]) project.config.bail = Number(bail)
    Object.assign(workers, { file: untidy.has(file) ? '' : file, reused: false })
    const { testModules, unhandledErrors } = await context.runTestSpecifications(specifications.filter((s) => s.moduleId === file))
    await new Promise(setImmediate) // by when the worker is put back
    return unhandledErrors.length === 0 && testModules.every((/** @type {any} */ m) => m.moduleId !== file || m.state() !== 'failed')
  }
  return {
    files: [...new Set(specifications.map((s) => s.moduleId))],
    async run(file, bail) {
      const passed = await once(file, bail)
      const { reused } = workers
      // After a failure, a worker must show that it was not the cause, and that it is fit for the next run.
      if (passed || !(reused || workers.holds(file)) || (await withoutFault(() => once(file, true))) && workers.reused) return passed
      untidy.add(file)
      return reused && once(file, bail)
    },
  }
}

/** @param {() => Promise<boolean>} run */
async function withoutFault(run) {
  const on = fs.readFileSync(fault, 'utf8')
  fs.writeFileSync(fault, '0'.repeat(on.length), { flag: 'r+' })
  const passed = await run()
  fs.writeFileSync(fault, on, { flag: 'r+' })
  return passed
}

/** @returns {Promise<Runner>} */
async function jest() {
  process.env.NODE_ENV ??= 'test'
  const cli = createRequire(program).resolve('jest-cli')
  const { runCLI } = createRequire(cli)('@jest/core')
  const given = await require(cli).buildArgv(args)
  const argv = { ...given, watchman: false, ci: true, coverage: false, collectCoverage: false, runInBand: true, maxWorkers: undefined, outputFile: undefined }
  const projects = argv.projects ?? [process.cwd()]
  /** @type {string[]} */
  let files = []
  const log = console.log
  console.log = (/** @type {string} */ listed) => (files = JSON.parse(listed))
  await runCLI({ ...argv, listTests: true, json: true }, projects)
  console.log = log
  const one = { runTestsByPath: true, findRelatedTests: false, onlyChanged: false, shard: undefined, testPathPattern: undefined, testPathPatterns: undefined }
  const quiet = { silent: true, json: false, bail: 0, reporters: ['summary'], forceExit: false }
  return { files, run: async (file) => (await runCLI({ ...argv, ...one, ...quiet, _: [file] }, projects)).results.success }
}

/** @param {object} fields */
function answer(fields) {
  fs.writeFileSync(4, JSON.stringify(fields) + '\n')
}

async function serve() {
  const runner = await (name === 'jest' ? jest() : vitest())
  answer({ tests: runner.files.map((file) => ({ name: file, file })), passed: true })
  for await (const line of require('readline').createInterface({ input: fs.createReadStream('', { fd: 3 }) })) {
    const { tests, bail } = JSON.parse(line)
    let passed = true
    for (const file of tests) {
      const began = Date.now()
      fs.appendFileSync(journal, `\n=== RUN ${file}\n`)
      const ok = await runner.run(file, bail)
      fs.appendFileSync(journal, `\n--- ${ok ? 'PASS' : 'FAIL'}: ${file} (${Date.now() - began}ms)\n`)
      passed &&= ok
      if (bail && !passed) break
    }
    answer({ passed })
  }
}

serve().then(() => process.exit(0), () => process.exit(1))

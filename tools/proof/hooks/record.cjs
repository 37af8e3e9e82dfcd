// @ts-check
// Gate has Node load this while it builds code that has seeded faults. It records jest, vitest and each file
// of `node --test` in the folder GATE_UNITS, and ends them. The driver in package faults runs them later.
'use strict'
const fs = require('fs')
const path = require('path')

/**
 * @param {'server' | 'program'} kind
 * @param {string[]} args
 */
function record(kind, args) {
  const { NODE_TEST_CONTEXT, ...kept } = process.env
  const env = Object.entries(kept).map(([name, value]) => `${name}=${value}`)
  const unit = { kind, argv: [process.execPath, ...process.execArgv, ...args], dir: process.cwd(), env }
  fs.writeFileSync(path.join(String(process.env.GATE_UNITS), `${Date.now()}000000-${process.pid}.json`), JSON.stringify(unit))
  process.exit(0)
}

/** @param {string} program is in the folder of its package, or in one below that. */
function majorVersion(program) {
  const manifest = [1, 2].map((up) => path.join(program, '../'.repeat(up), 'package.json')).find(fs.existsSync)
  return manifest ? parseInt(JSON.parse(fs.readFileSync(manifest, 'utf8')).version) : 0
}

const isNode = !('Deno' in globalThis || 'Bun' in globalThis)
if (isNode && process.env.GATE_UNITS && require('worker_threads').isMainThread) {
  const [, script = '', ...args] = process.argv
  const program = fs.existsSync(script) ? fs.realpathSync(script).replace(/\\/g, '/') : ''
  const serve = path.join(__dirname, 'serve.cjs')
  if (process.env.NODE_TEST_CONTEXT) {
    record('program', [script, ...args])
  } else if (/\/jest(-cli)?\/bin\/jest\.js$/.test(program) && majorVersion(program) >= 29) {
    record('server', [serve, 'jest', program, ...args])
  } else if (/\/vitest\/vitest\.mjs$/.test(program) && majorVersion(program) >= 3) {
    record('server', [serve, 'vitest', program, ...args])
  }
}

// @ts-check
// A pool for vitest 4 that keeps a file's worker from one run to the next, since starting one costs more than most
// files take. Vitest itself loads the project's modules anew for each run.
'use strict'

/**
 * Vitest's PoolWorker.
 * @typedef {{
 *   name: string, cacheFs?: boolean, start(): Promise<void>, stop(): Promise<void>, send(message: any): void,
 *   on(event: string, listener: Listener): void, off(event: string, listener: Listener): void, deserialize(data: unknown): any
 * }} Worker
 * @typedef {(data: any) => void} Listener
 */

const MAX_KEPT = 3

exports.Workers = class {
  /** @type {Map<string, Worker>} by project and file, the latest last */
  kept = new Map()
  /** The file that is about to run. With none, its workers are new, and are not kept. */
  file = ''
  /** Says that a worker has run before. */
  reused = false

  /**
   * @param {any} api is vitest/node.
   * @param {any} config is a project's.
   */
  takeOver(api, config) {
    const Base = config.pool === 'forks' ? api.ForksPoolWorker : config.pool === 'threads' && api.ThreadsPoolWorker
    if (Base && !config.browser?.enabled) {
      const createPoolWorker = (/** @type {any} */ options) => this.lend(options.project.name, () => new Base(options))
      Object.assign(config, { isolate: true, pool: 'gate', poolRunner: { name: 'gate', createPoolWorker } })
    }
  }

  /** @param {string} file */
  holds(file) {
    return [...this.kept.keys()].some((key) => key.endsWith(`\n${file}`))
  }

  /**
   * Answers in a worker's place when it is told to stop, or to start again.
   * @param {string} project
   * @param {() => Worker} create
   * @returns {Worker}
   */
  lend(project, create) {
    const key = this.file && `${project}\n${this.file}`
    const old = this.kept.get(key)
    const worker = old ?? create()
    /** @type {[string, Listener][]} */
    const listeners = []
    let idle = false
    this.kept.delete(key)
    this.reused ||= Boolean(old)
    return {
      name: worker.name,
      cacheFs: worker.cacheFs,
      deserialize: (data) => worker.deserialize(data),
      start: async () => {
        if (old) return
        await worker.start()
        for (const event of ['error', 'exit']) worker.on(event, () => this.kept.get(key) === worker && this.kept.delete(key))
      },
      on(event, listener) {
        listeners.push([event, listener])
        worker.on(event, listener)
      },
      off: (event, listener) => worker.off(event, listener),
      send(message) {
        const asked = message?.__vitest_worker_request__ && message.type
        idle ||= asked === 'stop' && key !== ''
        if (!(asked === 'stop' ? idle : asked === 'start' && old)) return worker.send(message)
        const answer = { __vitest_worker_response__: true, type: idle ? 'stopped' : 'started' }
        for (const [event, listener] of listeners) if (event === 'message') listener(answer)
      },
      stop: async () => {
        if (!idle) return worker.stop()
        for (const [event, listener] of listeners) worker.off(event, listener)
        this.kept.set(key, worker)
        for (const [other, spare] of [...this.kept].slice(0, -MAX_KEPT)) {
          this.kept.delete(other)
          await spare.stop()
        }
      },
    }
  }
}

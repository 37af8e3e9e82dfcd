// The parts of the standard library through which a repository's own types
// travel. Any member that is not listed counts as outside the repository.
export {}

interface Iterable<T> {}
interface Iterator<T> extends Iterable<T> {
  next(): { value: T; done: boolean }
}
type IterableIterator<T> = Iterator<T>
type Generator<T> = Iterator<T>
type AsyncIterable<T> = Iterable<T>
type AsyncIterableIterator<T> = Iterable<T>
type AsyncGenerator<T> = Iterable<T>
type ArrayLike<T> = Array<T>
type ReadonlyArray<T> = Array<T>
type ReadonlyMap<K, V> = Map<K, V>
type ReadonlySet<T> = Set<T>
type WeakMap<K, V> = Map<K, V>
type PromiseLike<T> = Promise<T>

declare class Array<T> implements Iterable<T> {
  static from<T, U>(items: Iterable<T>, f: (item: T, index: number) => U): U[]
  static from<T>(items: Iterable<T>): T[]
  static of<T>(...items: T[]): T[]
  static isArray(value: unknown): boolean
  length: number
  at(index: number): T
  pop(): T
  shift(): T
  push(...items: T[]): number
  concat(): T[]
  slice(): T[]
  splice(): T[]
  reverse(): T[]
  toReversed(): T[]
  toSpliced(): T[]
  fill(): T[]
  with(): T[]
  flat(): unknown[]
  sort(compare?: (a: T, b: T) => number): T[]
  toSorted(compare?: (a: T, b: T) => number): T[]
  filter<S extends T>(f: (item: T, index: number) => item is S): S[]
  find<S extends T>(f: (item: T, index: number) => item is S): S
  findLast<S extends T>(f: (item: T, index: number) => item is S): S
  findIndex(f: (item: T, index: number) => unknown): number
  findLastIndex(f: (item: T, index: number) => unknown): number
  some(f: (item: T, index: number) => unknown): boolean
  every(f: (item: T, index: number) => unknown): boolean
  forEach(f: (item: T, index: number) => void): void
  map<U>(f: (item: T, index: number) => U): U[]
  flatMap<U>(f: (item: T, index: number) => U | U[]): U[]
  reduce(f: (sum: T, item: T, index: number) => T): T
  reduce<U>(f: (sum: U, item: T, index: number) => unknown, initial: U): U
  reduceRight<U>(f: (sum: U, item: T, index: number) => unknown, initial: U): U
  values(): Iterator<T>
  entries(): Iterator<[number, T]>
}

declare class Set<T> implements Iterable<T> {
  constructor(items?: Iterable<T>)
  add(item: T): this
  forEach(f: (item: T) => void): void
  keys(): Iterator<T>
  values(): Iterator<T>
}

declare class Map<K, V> implements Iterable<[K, V]> {
  constructor(entries?: Iterable<[K, V]>)
  get(key: K): V
  set(key: K, value: V): this
  forEach(f: (value: V, key: K) => void): void
  keys(): Iterator<K>
  values(): Iterator<V>
  entries(): Iterator<[K, V]>
}
declare const WeakMap: typeof Map

declare class WeakRef<T> {
  constructor(target: T)
  deref(): T
}

declare class Promise<T> {
  static resolve<T>(value: T): Promise<Awaited<T>>
  static all<T>(values: T): Promise<AwaitedEach<T>>
  static race<T>(values: Iterable<T>): Promise<Awaited<T>>
  static any<T>(values: Iterable<T>): Promise<Awaited<T>>
  then<U>(f: (value: T) => U): Promise<Awaited<U>>
  catch(): Promise<T>
  finally(): Promise<T>
}

declare namespace Object {
  function assign<A, B, C>(target: A, source: B, more?: C): A & B & C
  function freeze<T>(value: T): T
  function seal<T>(value: T): T
  function create(): unknown
  function keys(): string[]
  function values<T>(of: { [key: string]: T }): T[]
  function entries<T>(of: { [key: string]: T }): [string, T][]
}

declare namespace JSON {
  function parse(): unknown
  function stringify(): string
}

type Record<K, V> = { [key: string]: V }
type Partial<T> = T
type Required<T> = T
type Readonly<T> = T
type NonNullable<T> = T
type NoInfer<T> = T
type Pick<T> = T
interface Omit<T, K> extends T {} // the linker leaves out K

// These are computed by the linker.
type Awaited<T> = unknown
type AwaitedEach<T> = unknown
type ReturnType<T> = unknown
type InstanceType<T> = unknown
type Parameters<T> = unknown
type ConstructorParameters<T> = unknown

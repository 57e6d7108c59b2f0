export { layerSyncReads } from "./SyncReads.ts"
export { watcher } from "./Watcher.ts"

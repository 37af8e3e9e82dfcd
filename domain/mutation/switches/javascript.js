;function {name}(site, fault) {
  var s = {name}.state
  if (!s) {
    // These are the real ones, whatever a test has mocked by name, in a module of either kind.
    var host = globalThis.process
    var fs = host && host.getBuiltinModule ? host.getBuiltinModule('fs') : require('fs')
    var on = -1
    try {
      on = Number(fs.readFileSync({folder} + '/fault', 'utf8'))
    } catch (gone) {}
    s = {name}.state = { on: on, append: fs.appendFileSync, noted: {} }
  }
  // A file of tests loads this module anew, so one note of each site tells what that file reaches.
  if (s.on ? fault === s.on && !s.noted[0] : site && !s.noted[site]) {
    s.noted[s.on ? 0 : site] = true
    s.append({folder} + '/journal', '\n@gate ' + (s.on ? 0 : site) + '\n')
  }
  return fault !== 0 && fault === s.on
}

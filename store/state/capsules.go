package state

import "gate/domain/capsule"

// Capsules holds the compiled capsules. The database refuses to change one.
var Capsules = Table[capsule.Capsule]{"capsules", "capsule", "memory_context compiles one"}

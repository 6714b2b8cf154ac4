package testdeps

import _ "debug/lockgraph/serve"

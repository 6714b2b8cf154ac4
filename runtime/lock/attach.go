package lock

// Under the overlay, this package's tracker serves sync's locks too.
import _ "github.com/lockgraph/lockgraph/runtime/internal/attach"

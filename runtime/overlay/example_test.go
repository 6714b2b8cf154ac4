package overlay_test

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/lockgraph/lockgraph/runtime/overlay"
)

// A build system that runs the go command itself can write the overlay and pass
// it with -overlay.
func ExampleWrite() {
	env, err := exec.Command("go", "env", "GOROOT", "GOVERSION").Output()
	if err != nil {
		log.Fatal(err)
	}
	goroot, version, _ := strings.Cut(strings.TrimSpace(string(env)), "\n")
	dir, err := os.MkdirTemp("", "overlay")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()

	replace, err := overlay.Write(dir, overlay.Config{GOROOT: goroot, GoVersion: version, Test: true})
	if err != nil {
		log.Fatal(err)
	}
	file, _ := json.Marshal(map[string]map[string]string{"Replace": replace})
	if err := os.WriteFile(filepath.Join(dir, "overlay.json"), file, 0o666); err != nil {
		log.Fatal(err)
	}
	fmt.Println("sync is patched:", replace[filepath.Join(goroot, "src", "sync", "mutex.go")] != "")
	// Output: sync is patched: true
}

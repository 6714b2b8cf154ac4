package gocmd

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
)

// An overlayFile is what the go command's -overlay flag names.
type overlayFile struct {
	Replace map[string]string
}

func readOverlay(path string) (map[string]string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading the overlay: %w", err)
	}
	var file overlayFile
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("reading the overlay %s: %w", path, err)
	}
	return file.Replace, nil
}

// writeOverlay writes the union of layers, of which the last counts most.
func writeOverlay(dir, name string, layers ...map[string]string) (path string, err error) {
	file := overlayFile{Replace: map[string]string{}}
	for _, layer := range layers {
		maps.Copy(file.Replace, layer)
	}
	data, err := json.Marshal(file)
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, name)
	return path, os.WriteFile(path, data, 0o666)
}

// readUserOverlay takes in the user's own overlay, since go accepts only one.
func (in *invocation) readUserOverlay() error {
	path := in.line.value("overlay")
	if path == "" {
		return nil
	}
	replace, err := readOverlay(in.env.Abs(path))
	in.config.Replace = map[string]string{}
	for from, to := range replace {
		if to != "" {
			to = in.env.Abs(to)
		}
		in.config.Replace[filepath.Clean(in.env.Abs(from))] = to
	}
	return err
}

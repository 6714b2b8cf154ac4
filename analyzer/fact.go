package analyzer

import (
	"bytes"
	"encoding/gob"

	"github.com/lockgraph/lockgraph/analyzer/internal/record"
)

// A fact is what importers need of a package's record.
type fact struct{ record *Record }

func (*fact) AFact() {}

func (f *fact) String() string { return "record of " + f.record.Path }

// GobEncode writes the records of the package's dependencies too, because go vet
// shows a package the facts of its direct imports only. Those of the standard
// library are not passed on, and only the package's own bodies are, which come first.
func (f *fact) GobEncode() ([]byte, error) {
	encoded := make([][]byte, 1)
	if bodies := f.record.Bodies(); bodies != nil {
		encoded[0] = bodies.Encode()
	}
	written := map[string]bool{}
	for _, r := range record.Postorder([]*Record{f.record}) {
		if !written[r.Path] && (!r.Std || r == f.record) {
			written[r.Path], encoded = true, append(encoded, r.Encode())
		}
	}
	var b bytes.Buffer
	err := gob.NewEncoder(&b).Encode(encoded)
	return b.Bytes(), err
}

func (f *fact) GobDecode(data []byte) error {
	var encoded [][]byte
	err := gob.NewDecoder(bytes.NewReader(data)).Decode(&encoded)
	var records []*Record
	for i := 1; err == nil && i < len(encoded); i++ {
		f.record, err = Decode(encoded[i], records)
		records = append(records, f.record)
	}
	if err != nil || len(records) == 0 || len(encoded[0]) == 0 {
		return err
	}
	bodies, err := Decode(encoded[0], nil)
	f.record.SetBodies(bodies)
	return err
}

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
// library are not passed on.
func (f *fact) GobEncode() ([]byte, error) {
	var encoded [][]byte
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
	for i := 0; err == nil && i < len(encoded); i++ {
		f.record, err = Decode(encoded[i], records)
		records = append(records, f.record)
	}
	return err
}

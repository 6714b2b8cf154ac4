package known

import (
	"go/types"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// addSlow lists the functions that sleep, or wait for the network.
func (t *tables) addSlow() {
	t.slow[fn("time", "Sleep")] = summary.Sleep
	for owner, names := range map[ident.TypeID]string{
		{Pkg: "net"}:                      "Dial DialTimeout DialTCP DialUDP LookupAddr LookupHost LookupIP LookupSRV",
		{Pkg: "net", Name: "Dialer"}:      "Dial DialContext",
		{Pkg: "net", Name: "Resolver"}:    "LookupAddr LookupHost LookupIP LookupIPAddr LookupSRV",
		{Pkg: "net", Name: "conn"}:        "Read Write",
		{Pkg: "net", Name: "TCPListener"}: "Accept AcceptTCP",
		{Pkg: "net", Name: "UDPConn"}:     "ReadFrom ReadFromUDP WriteTo WriteToUDP",
		{Pkg: "net", Name: "Conn"}:        "Read Write",
		{Pkg: "net", Name: "PacketConn"}:  "ReadFrom WriteTo",
		{Pkg: "net", Name: "Listener"}:    "Accept",
		{Pkg: "crypto/tls"}:               "Dial DialWithDialer",
		{Pkg: "crypto/tls", Name: "Conn"}: "Handshake HandshakeContext Read Write",
		{Pkg: "net/http"}:                 "Get Head Post PostForm",
		{Pkg: "net/http", Name: "Client"}: "Do Get Head Post PostForm",
		{Pkg: "net/rpc", Name: "Client"}:  "Call",
	} {
		for name := range strings.FieldsSeq(names) {
			t.slow[summary.FuncID{Type: owner, Name: name}] = summary.Network
		}
	}
}

// Slow returns what a call of the function waits for, or zero. Some of the
// interfaces of package net count too, whatever is behind them.
func Slow(callee *types.Func) summary.Slowness {
	if callee == nil || callee.Pkg() == nil {
		return 0
	}
	id := fn(callee.Pkg().Path(), callee.Name())
	if recv := callee.Signature().Recv(); recv != nil {
		t, _ := ident.Deref(recv.Type())
		named, _ := t.(*types.Named)
		if named == nil {
			return 0
		}
		id.Type.Name = named.Obj().Name()
	}
	return all.slow[id]
}

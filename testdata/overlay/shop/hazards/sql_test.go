package hazards

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"testing"
)

// void is every part of a driver for a database that stores nothing.
type void struct{ driver.Stmt }

func (void) Connect(context.Context) (driver.Conn, error) { return void{}, nil }
func (void) Driver() driver.Driver                        { return nil }
func (void) Prepare(string) (driver.Stmt, error)          { return void{}, nil }
func (void) Begin() (driver.Tx, error)                    { return void{}, nil }
func (void) NumInput() int                                { return 0 }
func (void) Exec([]driver.Value) (driver.Result, error)   { return driver.ResultNoRows, nil }
func (void) Commit() error                                { return nil }
func (void) Rollback() error                              { return nil }
func (void) Close() error                                 { return nil }

// Package sql takes its own locks in a cycle here.
func TestCleanStatementInTransaction(t *testing.T) {
	db := sql.OpenDB(void{})
	stmt, err := db.Prepare("")
	if err != nil {
		t.Fatal(err)
	}
	tx, err := db.Begin()
	if err != nil {
		t.Fatal(err)
	}
	_, err = tx.Stmt(stmt).Exec()
	if err := errors.Join(err, tx.Commit(), stmt.Close(), db.Close()); err != nil {
		t.Fatal(err)
	}
}

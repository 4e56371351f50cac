package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	_ "modernc.org/sqlite"
)

// OpenDatabase returns a cleanup only so that it can print. Without one, ebb
// would call the database's Close.
func OpenDatabase(ctx context.Context, config Config) (*sql.DB, func() error, error) {
	db, err := sql.Open("sqlite", config.Database)
	if err != nil {
		return nil, nil, err
	}
	if _, err := db.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS notes (text TEXT NOT NULL)`); err != nil {
		return nil, nil, errors.Join(fmt.Errorf("open %s: %w", config.Database, err), db.Close())
	}
	return db, func() error {
		defer fmt.Println("database closed")
		return db.Close()
	}, nil
}

// The applications of pgx and lib/pq. A failed check panics.
package main

import (
	"fmt"
	"os"
	"runtime/debug"
	"sync"
)

const (
	workers = 4
	rounds  = 12
)

var own = "dbname=" + os.Getenv("OWN_DATABASE")

func main() {
	map[string]func(){"pgx": runPgx, "lib-pq": runPq}[os.Args[1]]()
	fmt.Println("done")
}

func printVersion(module string) {
	build, _ := debug.ReadBuildInfo()
	for _, dependency := range build.Deps {
		if dependency.Path == module {
			fmt.Println("version:", dependency.Version[1:])
		}
	}
}

func together(worker func(n int)) {
	var group sync.WaitGroup
	for n := 0; n < workers; n++ {
		group.Add(1)
		go func(n int) {
			worker(n)
			group.Done()
		}(n)
	}
	group.Wait()
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func scan[T any](row interface{ Scan(...any) error }) (value T) {
	check(row.Scan(&value))
	return value
}

func expect[T comparable](what string, got, wanted T) {
	if got != wanted {
		panic(fmt.Sprintf("%s: got %v, wanted %v", what, got, wanted))
	}
}

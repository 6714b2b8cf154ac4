package page

import "strconv"

// How much of a list one page shows.
const (
	maxCards = 10
	maxRows  = 100
)

// A list is the first rows of something that may be long.
type list[T any] struct {
	Rows    []T
	Omitted int
}

func head[T any](rows []T, most int) list[T] {
	return list[T]{rows[:min(len(rows), most)], max(len(rows)-most, 0)}
}

// A paged list is one stretch of a long one, with links to the rest.
type paged[T any] struct {
	// Name is the list's value of the parameter list, and the id of its element.
	Name string
	Rows []T
	// First and Last count from one.
	First, Last, Total int
	Previous, Next     string
}

// paginate describes the stretch of a list that the query asks for, or else its start.
func paginate[T, Row any](q query, name string, all []T, size int, describe func(T) Row) paged[Row] {
	from := 0
	if q.list == name {
		from = min(q.from, max(len(all)-1, 0)/size*size) // The list may have shrunk.
	}
	p := paged[Row]{Name: name, First: from + 1, Last: min(from+size, len(all)), Total: len(all)}
	for _, each := range all[from:p.Last] {
		p.Rows = append(p.Rows, describe(each))
	}
	link := func(from int) string { return q.view("list", name, "from", strconv.Itoa(from)) + "#" + name }
	if from > 0 {
		p.Previous = link(max(from-size, 0))
	}
	if p.Last < p.Total {
		p.Next = link(p.Last)
	}
	return p
}

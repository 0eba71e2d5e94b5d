// Package conventions has only tests. They hold the product's code to rules that no linter knows.
package conventions

package twofiles

func Bake() {
	fire.Lock()
	defer fire.Unlock()
	water.Lock()
	defer water.Unlock()
}

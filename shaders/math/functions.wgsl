// The functions that a float formula may call, beyond the ring's own.

fn div(a: Elem, b: Elem) -> Elem { return a / b; }

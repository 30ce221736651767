float custom_cube(float x) { return x * x * x; }

// A skin's shadow is the skin itself, pressed flat on the floor.
layout(location = 0) in vec3 place;
uniform vec2 slant;

void main() {
    vec2 fallen = place.xz + slant * max(place.y - floor_plane.x, 0.0);
    gl_Position = to_clip(to_view * vec3(fallen.x, floor_plane.x, fallen.y));
}

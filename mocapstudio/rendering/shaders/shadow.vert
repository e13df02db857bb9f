// A capsule's shadow is a flat capsule on the floor, softer the higher it is cast from.
layout(location = 0) in vec4 start;
layout(location = 1) in vec4 end;
uniform vec2 slant; // how far a shadow moves along the floor for each unit of height

flat out vec4 a; // floor x, z, radius, blur
flat out vec4 b;

vec4 fall(vec4 point) {
    float height = max(point.y - floor_plane.x, 0.0);
    return vec4(point.xz + slant * height, point.w, 0.006 + 0.022 * min(height, 2.0));
}

void main() {
    a = fall(start);
    b = fall(end);
    vec2 along = b.xy - a.xy;
    along = dot(along, along) > 1e-10 ? normalize(along) : vec2(1.0, 0.0);
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0;
    vec2 margin = (along * corner.x + vec2(-along.y, along.x) * corner.y) * max(a.z + a.w, b.z + b.w);
    vec2 place = (corner.x < 0.0 ? a.xy : b.xy) + margin;
    gl_Position = to_clip(to_view * vec3(place.x, floor_plane.x, place.y));
}

// One quad for each capsule. Its round surface is worked out per pixel, which is both smoother and,
// on a software renderer, much cheaper than a mesh.
layout(location = 0) in vec4 start; // position and radius
layout(location = 1) in vec4 end;
layout(location = 2) in vec4 start_colour;
layout(location = 3) in vec4 end_colour;
uniform float line_scale; // above zero for unlit lines, whose radii are in pixels

flat out vec4 a; // pixel x, y, distance, radius in pixels
flat out vec4 b;
flat out vec4 a_colour;
flat out vec4 b_colour;

vec4 project(vec3 seen, float radius) {
    return vec4(to_pixel(seen), -seen.z, line_scale > 0.0 ? radius * line_scale : radius * focal / -seen.z);
}

void main() {
    vec3 from = to_view * start.xyz, to = to_view * end.xyz;
    bool behind = from.z > -NEAR && to.z > -NEAR;
    if (from.z > -NEAR) from = mix(from, to, (from.z + NEAR) / (from.z - to.z));
    else if (to.z > -NEAR) to = mix(to, from, (to.z + NEAR) / (to.z - from.z));
    a = project(from, start.w);
    b = project(to, end.w);
    a_colour = start_colour;
    b_colour = end_colour;

    vec2 along = b.xy - a.xy;
    along = dot(along, along) > 1e-6 ? normalize(along) : vec2(1.0, 0.0);
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0;
    vec2 margin = (along * corner.x + vec2(-along.y, along.x) * corner.y) * (max(a.w, b.w) + 1.0);
    vec2 pixel = (corner.x < 0.0 ? a.xy : b.xy) + margin;
    gl_Position = behind ? vec4(2.0, 2.0, 0.0, 1.0) : vec4(pixel / picture * 2.0 - 1.0, 0.0, 1.0);
}

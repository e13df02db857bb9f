// One point for each spark, large enough for its streak: far cheaper than a quad on a software renderer.
layout(location = 0) in vec4 head; // position and radius
layout(location = 1) in vec4 tail;
layout(location = 2) in vec4 head_colour;
uniform float longest; // streak, in pixels

flat out vec4 streak; // the head's pixel, then the way to the tail
flat out vec4 paint;
flat out float radius;

void main() {
    vec3 seen = to_view * head.xyz, behind = to_view * tail.xyz;
    vec2 pixel = to_pixel(seen), way = behind.z < -NEAR ? to_pixel(behind) - pixel : vec2(0.0);
    way *= min(1.0, longest / max(length(way), 1e-3));
    // The glow reaches twice as far as the spark. One smaller than a pixel dims, so that it cannot flicker.
    float wanted = 2.0 * head.w * focal / -seen.z;
    radius = clamp(wanted, 1.4, 4.0 * longest);
    paint = vec4(head_colour.rgb, head_colour.a * min(wanted / radius, 1.0));
    streak = vec4(pixel, way);
    gl_PointSize = max(abs(way.x), abs(way.y)) + 2.0 * radius;
    vec3 place = vec3((pixel + 0.5 * way) / picture, to_depth(-seen.z - head.w)) * 2.0 - 1.0;
    gl_Position = seen.z < -NEAR && head.w > 0.0 ? vec4(place, 1.0) : vec4(0.0, 0.0, 2.0, 1.0);
}

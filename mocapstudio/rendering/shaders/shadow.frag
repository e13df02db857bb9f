// Draws the floor again, darker. Blending keeps the minimum, so overlapping shadows do not add up.
flat in vec4 a;
flat in vec4 b;
uniform float floor_light;
uniform float darkness;
out vec4 colour;

void main() {
    vec2 place;
    vec3 lit = floor_colour(gl_FragCoord.xy, floor_light, place);
    vec3 dark = floor_colour(gl_FragCoord.xy, floor_light * (1.0 - darkness), place);
    vec2 axis = b.xy - a.xy;
    vec4 here = mix(a, b, clamp(dot(place - a.xy, axis) / max(dot(axis, axis), 1e-10), 0.0, 1.0));
    float inside = 1.0 - smoothstep(here.z - here.w, here.z + here.w, distance(place, here.xy));
    colour = vec4(mix(lit, dark, inside), 1.0);
}

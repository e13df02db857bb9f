// A convex prop's shadow is a polygon on the floor. As for capsules, blending keeps the minimum.
uniform vec3 sides[32]; // each one's outward normal (x, z), then how far along that it lies
uniform float blur;
uniform float floor_light;
uniform float darkness;
out vec4 colour;

void main() {
    vec2 place;
    vec3 lit = floor_colour(gl_FragCoord.xy, floor_light, place);
    vec3 dark = floor_colour(gl_FragCoord.xy, floor_light * (1.0 - darkness), place);
    float outside = -1e20;
    for (int i = 0; i < 32; i++) outside = max(outside, dot(place, sides[i].xy) - sides[i].z);
    if (outside > blur) discard;
    colour = vec4(mix(dark, lit, smoothstep(-blur, blur, outside)), 1.0);
}

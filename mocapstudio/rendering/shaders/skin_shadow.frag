// As for capsules, blending keeps the minimum.
uniform float floor_light;
uniform float darkness;
out vec4 colour;

void main() {
    vec2 place;
    colour = vec4(floor_colour(gl_FragCoord.xy, floor_light * (1.0 - darkness), place), 1.0);
}

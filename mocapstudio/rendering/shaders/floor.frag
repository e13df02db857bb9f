uniform float floor_light; // below zero when there is no floor
out vec4 colour;

void main() {
    vec2 place;
    vec3 tiles = floor_colour(gl_FragCoord.xy, floor_light, place);
    colour = vec4(floor_light < 0.0 ? backdrop(gl_FragCoord.y) : tiles, 1.0);
}
